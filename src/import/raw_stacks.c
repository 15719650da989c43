#include "import/raw_stacks.h"

#include "base/pages.h"

void pfl_raw_stacks_free(struct pfl_raw_stacks *raw)
{
    for (size_t i = 0; i < COUNT_OF(raw->stacks.pages); i++) {
        free(raw->stacks.pages[i]);
        free(raw->sites.pages[i]);
    }
}

size_t pfl_raw_stacks_size(const struct pfl_raw_stacks *raw)
{
    size_t size = raw->stacks.count * sizeof(struct pfl_raw_stack);
    for (uint32_t site = 0; site < raw->sites.count; site++)
        size += sizeof(struct pfl_site) + pfl_site_at(raw, site)->frame_count * sizeof(struct frames_row);
    return size;
}

static ALWAYS_INLINE pfl_error *add_item(struct pfl_paged_array *array, size_t size, uint32_t *out)
{
    uint64_t place = (uint64_t)array->count + (1 << PFL_FIRST_PAGE_BITS);
    if (unlikely(array->count == PFL_TRUNCATED_ROOT))
        return pfl_no_memory();
    if (unlikely(!(place & (place - 1))) &&
        !(array->pages[__builtin_ctzll(place) - PFL_FIRST_PAGE_BITS] = pfl_allocate_large(place * size)))
        return pfl_no_memory();
    *out = array->count++;
    return NULL;
}

pfl_error *pfl_add_site(struct pfl_raw_stacks *raw, uint32_t binary, uint64_t offset, uint32_t *out)
{
    TRY(add_item(&raw->sites, sizeof(struct pfl_site), out));
    *pfl_site_at(raw, *out) = (struct pfl_site){.offset = offset, .binary = binary};
    return NULL;
}

pfl_error *pfl_add_raw_stack(struct pfl_raw_stacks *raw, uint32_t parent, uint32_t site, uint32_t *out)
{
    TRY(add_item(&raw->stacks, sizeof(struct pfl_raw_stack), out));
    *pfl_raw_stack_at(raw, *out) = (struct pfl_raw_stack){parent, site};
    return NULL;
}

void pfl_stack_writer_free(struct pfl_stack_writer *writer)
{
    free(writer->numbers.at);
    free(writer->site_frames.at);
    free(writer->path.at);
}

static pfl_error *write_site(struct pfl_stack_writer *writer, uint32_t number)
{
    const struct pfl_site *site = pfl_site_at(writer->raw, number);
    const struct frames_row *frames = site->frames;
    TRY(VEC_EXTEND(&writer->site_frames, (size_t)number + 1, 0));
    TRY(writer->meet_site(writer->context, site, &frames));
    writer->site_frames.at[number] = (struct pfl_frame_range){writer->frame_count, site->frame_count};
    for (uint32_t i = 0; writer->frames && i < site->frame_count; i++) {
        struct frames_row row = frames[i];
        row.frame = writer->frame_count + i;
        TRY(frames_add(writer->frames, row));
    }
    writer->frame_count += site->frame_count;
    return NULL;
}

pfl_error *pfl_write_sites_below(struct pfl_stack_writer *writer, uint32_t end)
{
    while (writer->site_frames.count < end)
        TRY(write_site(writer, (uint32_t)writer->site_frames.count));
    return NULL;
}

// Adds a row for each frame of a site. `*stack` is the parent, and becomes the innermost of them.
static ALWAYS_INLINE pfl_error *write_rows(struct pfl_stack_writer *writer, uint32_t site, uint32_t *stack)
{
    if (unlikely(site >= writer->site_frames.count || !writer->site_frames.at[site].count))
        TRY(write_site(writer, site));
    struct pfl_frame_range frames = writer->site_frames.at[site];
    if (unlikely(frames.count > PFL_TRUNCATED_ROOT - 1 - writer->stack_count))
        return pfl_no_memory();
    for (uint32_t i = 0; i < frames.count; i++) {
        bool truncated = *stack == PFL_TRUNCATED_ROOT;
        struct stacks_row row = {writer->stack_count++, truncated ? PFL_NONE : *stack, frames.first + i, truncated};
        *stack = row.stack;
        if (writer->stacks)
            TRY(stacks_add(writer->stacks, row));
    }
    return NULL;
}

pfl_error *pfl_write_stacks_below(struct pfl_stack_writer *writer, uint32_t end)
{
    enum { AHEAD = 16 };
    TRY(VEC_RESERVE(&writer->numbers, end));
    uint32_t *numbers = writer->numbers.at;
    for (uint32_t next = (uint32_t)writer->numbers.count; next < end; next++) {
        struct pfl_raw_stack raw = *pfl_raw_stack_at(writer->raw, next);
        uint32_t stack = raw.parent;
        if (stack >= writer->unchanged && stack < PFL_TRUNCATED_ROOT) {
            uint32_t later = end - next > AHEAD ? pfl_raw_stack_at(writer->raw, next + AHEAD)->parent : PFL_NONE;
            if (later < next)
                __builtin_prefetch(&numbers[later]);
            stack = numbers[stack];
        }
        TRY(write_rows(writer, raw.site, &stack));
        if (stack == next) // No inlined call so far.
            writer->unchanged = next + 1;
        else
            numbers[next] = stack;
    }
    writer->numbers.count = MAX(writer->numbers.count, end);
    return NULL;
}

pfl_error *pfl_write_new_stack(struct pfl_stack_writer *writer, uint32_t raw_stack, uint32_t *out)
{
    enum { GROWTH = 1024 };
    if (raw_stack >= writer->numbers.count) // A parent has a lower number than its children.
        TRY(VEC_EXTEND(&writer->numbers, (size_t)raw_stack + GROWTH, 0xff));
    uint32_t *numbers = writer->numbers.at, above = raw_stack;
    for (; above < PFL_TRUNCATED_ROOT && numbers[above] == PFL_NONE;
         above = pfl_raw_stack_at(writer->raw, above)->parent)
        TRY(VEC_PUSH(&writer->path, above));
    *out = above < PFL_TRUNCATED_ROOT ? numbers[above] : above;
    while (writer->path.count) {
        uint32_t below = writer->path.at[--writer->path.count];
        TRY(write_rows(writer, pfl_raw_stack_at(writer->raw, below)->site, out));
        numbers[below] = *out;
    }
    return NULL;
}
