// Stacks of addresses, for readers whose samples have no names.
//
// A *site* is a distinct place in code, and a *raw stack* a site under a parent. A reader numbers both while it
// decodes, and names each site afterwards, which gives it a frame for each inlined call. That may be kept for many
// scans. Each scan has a writer, which adds the rows of `stacks` and `frames` for the raw stacks that it meets.
#pragma once

#include "base/vec.h"
#include "table/schemas/common.h"

/** The parent of the outermost site of a stack that was cut off. That of a whole stack is PFL_NONE. */
#define PFL_TRUNCATED_ROOT (PFL_NONE - 1)

struct pfl_raw_stack {
    uint32_t parent, site;
};

struct pfl_site {
    uint64_t offset; /**< In the binary, or the address where there is no file. */
    uint32_t binary; /**< PFL_NONE where nothing is mapped. */

    // Set by naming, `frames` last:
    uint32_t frame_count;
    const char *trouble;                     /**< Why it lacks inlined frames or lines, or NULL. */
    const struct frames_row *_Atomic frames; /**< Outermost first, and without their numbers. */
};

enum { PFL_FIRST_PAGE_BITS = 8 };

/** Each page is twice the one before, and none ever moves. */
struct pfl_paged_array {
    void *pages[33 - PFL_FIRST_PAGE_BITS];
    uint32_t count;
};

/** One thread adds to it, while others read the items whose numbers they were given. A zeroed one is empty. */
struct pfl_raw_stacks {
    struct pfl_paged_array stacks, sites;
};

void pfl_raw_stacks_free(struct pfl_raw_stacks *raw);
/** The bytes of its stacks, its sites and their frames. All sites must have been named. */
size_t pfl_raw_stacks_size(const struct pfl_raw_stacks *raw);

static inline void *pfl_paged_item(const struct pfl_paged_array *array, uint32_t index, size_t size)
{
    uint64_t place = (uint64_t)index + (1 << PFL_FIRST_PAGE_BITS);
    int top = 63 - __builtin_clzll(place);
    return (char *)array->pages[top - PFL_FIRST_PAGE_BITS] + (place - (UINT64_C(1) << top)) * size;
}

/** How many items, from this one on, lie one after another. */
static inline uint32_t pfl_rest_of_page(uint32_t index)
{
    uint64_t place = (uint64_t)index + (1 << PFL_FIRST_PAGE_BITS);
    return (uint32_t)((UINT64_C(2) << (63 - __builtin_clzll(place))) - place);
}

MUST_USE pfl_error *pfl_add_page(struct pfl_paged_array *array, size_t size);

MUST_USE static inline pfl_error *pfl_add_paged_item(struct pfl_paged_array *array, size_t size, uint32_t *out)
{
    uint64_t place = (uint64_t)array->count + (1 << PFL_FIRST_PAGE_BITS);
    if (unlikely(!(place & (place - 1))))
        TRY(pfl_add_page(array, size));
    *out = array->count++;
    return NULL;
}

static inline struct pfl_raw_stack *pfl_raw_stack_at(const struct pfl_raw_stacks *raw, uint32_t stack)
{
    return pfl_paged_item(&raw->stacks, stack, sizeof(struct pfl_raw_stack));
}

static inline struct pfl_site *pfl_site_at(const struct pfl_raw_stacks *raw, uint32_t site)
{
    return pfl_paged_item(&raw->sites, site, sizeof(struct pfl_site));
}

/** These give the next number. The reader looks up whether it has added the same before. */
MUST_USE pfl_error *pfl_add_site(struct pfl_raw_stacks *raw, uint32_t binary, uint64_t offset, uint32_t *out);

MUST_USE static inline pfl_error *pfl_add_raw_stack(struct pfl_raw_stacks *raw, uint32_t parent, uint32_t site,
                                                    uint32_t *out)
{
    TRY(pfl_add_paged_item(&raw->stacks, sizeof(struct pfl_raw_stack), out));
    *pfl_raw_stack_at(raw, *out) = (struct pfl_raw_stack){parent, site};
    return NULL;
}

struct pfl_frame_range {
    uint32_t first, count;
};

/** Numbers stacks and frames in the order in which a scan meets them. Zero it, and set the first group of members. */
struct pfl_stack_writer {
    const struct pfl_raw_stacks *raw;
    struct pfl_batch *stacks, *frames; /**< Either may be NULL. */
    /** Hears of each site before its rows are added. It may replace `*frames` by as many others. */
    pfl_error *(*meet_site)(void *context, const struct pfl_site *site, const struct frames_row **frames);
    void *context;

    VEC(uint32_t) numbers; /**< By raw stack, its innermost row of `stacks`; PFL_NONE until it is met. */
    uint32_t unchanged;    /**< The raw stacks below this keep their numbers, and `numbers` says nothing of them. */
    VEC(struct pfl_frame_range) site_frames; /**< By site; the count is 0 until it is met. */
    VEC(uint32_t) path;
    uint32_t stack_count, frame_count;
};

void pfl_stack_writer_free(struct pfl_stack_writer *writer);

/**
 * For a scan that meets all stacks: adds the rows of the raw stacks below `end`, whose sites must be named. It must
 * stay ahead of pfl_write_stack(), which then only looks numbers up.
 */
MUST_USE pfl_error *pfl_write_stacks_below(struct pfl_stack_writer *writer, uint32_t end);

/** In place of both, for a scan that shows no stack: adds only the frames, of the sites below `end`. */
MUST_USE pfl_error *pfl_write_sites_below(struct pfl_stack_writer *writer, uint32_t end);

MUST_USE pfl_error *pfl_write_new_stack(struct pfl_stack_writer *writer, uint32_t raw_stack, uint32_t *out);

/** Gives the row of `stacks` for a raw stack or PFL_NONE, and adds the rows that are new. Its sites must be named. */
MUST_USE static inline pfl_error *pfl_write_stack(struct pfl_stack_writer *writer, uint32_t raw_stack, uint32_t *out)
{
    *out = raw_stack < writer->unchanged       ? raw_stack
           : raw_stack < writer->numbers.count ? writer->numbers.at[raw_stack]
                                               : PFL_NONE;
    return *out != PFL_NONE || raw_stack == PFL_NONE ? NULL : pfl_write_new_stack(writer, raw_stack, out);
}
