#include "import/stacks.h"

void pfl_stack_builder_free(struct pfl_stack_builder *builder)
{
    pfl_map_free(&builder->frames);
    pfl_tree_free(&builder->stacks);
}

static bool is_same_frame(struct frames_row a, struct frames_row b)
{
    return a.function == b.function && a.module == b.module && a.address == b.address && a.file == b.file &&
           a.line == b.line && a.inline_depth == b.inline_depth && a.binary == b.binary &&
           a.symbol_start == b.symbol_start;
}

pfl_error *pfl_add_frame(struct pfl_stack_builder *builder, struct frames_row frame, uint32_t *out)
{
    struct pfl_batch *frames = builder->source->held.of[TABLE_frames];
    uint64_t hash = pfl_hash((uint64_t)frame.function << 32 | frame.line, frame.address);
    hash = pfl_hash(pfl_hash(hash, (uint64_t)frame.module << 32 | frame.file), frame.inline_depth);
    uint32_t turn = 0; // Frames of one hash are told apart by the order in which they came.
    for (; (*out = pfl_map_get(&builder->frames, turn, hash)) != PFL_NONE; turn++)
        if (is_same_frame(frames_get(frames, *out), frame))
            return NULL;
    *out = frame.frame = (uint32_t)frames->rows;
    TRY(frames_add(frames, frame));
    return pfl_map_put(&builder->frames, turn, hash, *out);
}

// Stack N is node N + 1, so PFL_NONE wraps round to the tree's root. A label's lowest bit marks a truncated root.
pfl_error *pfl_push_frame(struct pfl_stack_builder *builder, uint32_t frame, uint32_t *stack)
{
    struct pfl_batch *stacks = builder->source->held.of[TABLE_stacks];
    bool truncated = *stack == PFL_LOST_CALLERS;
    uint32_t parent = truncated ? PFL_NONE : *stack, node;
    TRY(pfl_tree_child(&builder->stacks, parent + 1, frame << 1 | truncated, &node));
    *stack = node - 1;
    return *stack < stacks->rows ? NULL : stacks_add(stacks, (struct stacks_row){*stack, parent, frame, truncated});
}

pfl_error *pfl_add_sample(struct pfl_scan *scan, struct samples_row sample)
{
    const struct pfl_filter *filter = scan->filter;
    bool in_time =
        sample.time == PFL_NULL_I64 ? !pfl_filter_has_window(filter) : pfl_filter_keeps_time(filter, sample.time);
    if (!scan->tables[TABLE_samples] || !in_time || !pfl_filter_keeps_track(filter, sample.track) ||
        !pfl_filter_keeps_metric(filter, sample.event))
        return NULL;
    return samples_add(scan->tables[TABLE_samples], sample);
}
