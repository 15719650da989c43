// Builds `frames` and `stacks` while a source opens, and `samples` while it is scanned.
#pragma once

#include "import/reader.h"
#include "table/tree.h"

/** Numbers the distinct frames and stacks, and adds their rows to what the source holds. Start with {source}. */
struct pfl_stack_builder {
    struct pfl_source *source;
    struct pfl_map frames; /**< By a hash of their columns. */
    struct pfl_tree stacks;
};

/** Frees only what finds the rows. They stay with the source. */
void pfl_stack_builder_free(struct pfl_stack_builder *builder);

/** A frame of which only the function is known. Set what else the recording tells, and add it. */
static inline struct frames_row pfl_frame_of(pfl_name function)
{
    return (struct frames_row){.function = function,
                               .address = PFL_NULL_U64,
                               .line = PFL_NONE,
                               .binary = PFL_NONE,
                               .symbol_start = PFL_NULL_U64};
}

/** Frames that agree in all columns get one number. */
MUST_USE pfl_error *pfl_add_frame(struct pfl_stack_builder *builder, struct frames_row frame, uint32_t *out);

/** In place of a caller's stack: there were callers, but the recording does not hold them. */
#define PFL_LOST_CALLERS (PFL_NONE - 1)

/** Builds a stack from its root on. `*stack` is the caller's, PFL_NONE or PFL_LOST_CALLERS, and becomes the callee's.
 */
MUST_USE pfl_error *pfl_push_frame(struct pfl_stack_builder *builder, uint32_t frame, uint32_t *stack);

/** For a trie of stacks (base/trie.h): the hash of a path that has gained a step. An empty path's is 0. */
static inline uint32_t pfl_stack_hash(uint32_t path, uint32_t step)
{
    return (uint32_t)pfl_hash(path + UINT64_C(1), step);
}

/** How many samples a row of a source with `sums_samples` stands for; 0 if its file does not tell. */
static inline int64_t pfl_samples_summed(int64_t weight, int64_t period)
{
    return period > 0 ? weight / period : period != 0;
}

/** Adds the row if the scan asks for samples and its filter keeps this one. One without a time is in no window. */
MUST_USE pfl_error *pfl_add_sample(struct pfl_scan *scan, struct samples_row sample);
