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

pfl_error *pfl_add_page(struct pfl_paged_array *array, size_t size)
{
    uint64_t place = (uint64_t)array->count + (1 << PFL_FIRST_PAGE_BITS);
    void **page = &array->pages[__builtin_ctzll(place) - PFL_FIRST_PAGE_BITS];
    return place <= UINT32_MAX && (*page = pfl_allocate_large(place * size)) ? NULL : pfl_no_memory();
}

pfl_error *pfl_add_site(struct pfl_raw_stacks *raw, uint32_t binary, uint64_t offset, uint32_t *out)
{
    TRY(pfl_add_paged_item(&raw->sites, sizeof(struct pfl_site), out));
    *pfl_site_at(raw, *out) = (struct pfl_site){.offset = offset, .binary = binary};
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

// Does what write_rows() would, for the raw stacks from `next` on whose sites are met and whose rows fit the batch.
static uint32_t write_usual_stacks(struct pfl_stack_writer *writer, uint32_t next, uint32_t end)
{
    enum { AHEAD = 12 };
    struct pfl_batch *batch = writer->stacks;
    if (!batch || batch->rows == batch->capacity)
        return next;
    const struct stacks_arrays out = stacks_of(batch);
    const struct pfl_frame_range *site_frames = writer->site_frames.at;
    const size_t sites = writer->site_frames.count;
    const struct pfl_raw_stack *raw = pfl_raw_stack_at(writer->raw, next);
    uint32_t *numbers = writer->numbers.at, unchanged = writer->unchanged, number = writer->stack_count;
    size_t row = batch->rows, last_row = row + MIN(batch->capacity - row, PFL_TRUNCATED_ROOT - 1 - number);
    for (end = next + MIN(end - next, pfl_rest_of_page(next)); next < end; next++, raw++) {
        if (end - next > AHEAD && raw[AHEAD].site < sites) {
            __builtin_prefetch(&site_frames[raw[AHEAD].site]);
            if (unchanged < next && raw[AHEAD].parent < next)
                __builtin_prefetch(&numbers[raw[AHEAD].parent]);
        }
        struct pfl_frame_range frames = raw->site < sites ? site_frames[raw->site] : (struct pfl_frame_range){0};
        if (unlikely(!frames.count || frames.count > last_row - row))
            break;
        uint32_t stack =
            raw->parent >= unchanged && raw->parent < PFL_TRUNCATED_ROOT ? numbers[raw->parent] : raw->parent;
        for (uint32_t i = 0; i < frames.count; i++, row++) {
            out.truncated[row] = stack == PFL_TRUNCATED_ROOT;
            out.parent[row] = stack == PFL_TRUNCATED_ROOT ? PFL_NONE : stack;
            out.frame[row] = frames.first + i;
            out.stack[row] = stack = number++;
        }
        if (stack == next)
            unchanged = next + 1;
        else
            numbers[next] = stack;
    }
    batch->rows = row;
    writer->unchanged = unchanged;
    writer->stack_count = number;
    return next;
}

pfl_error *pfl_write_stacks_below(struct pfl_stack_writer *writer, uint32_t end)
{
    TRY(VEC_RESERVE(&writer->numbers, end));
    uint32_t *numbers = writer->numbers.at;
    for (uint32_t next = (uint32_t)writer->numbers.count;
         next < end && (next = write_usual_stacks(writer, next, end)) < end; next++) {
        struct pfl_raw_stack raw = *pfl_raw_stack_at(writer->raw, next);
        uint32_t stack =
            raw.parent >= writer->unchanged && raw.parent < PFL_TRUNCATED_ROOT ? numbers[raw.parent] : raw.parent;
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
