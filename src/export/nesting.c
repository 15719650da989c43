#include "export/nesting.h"

static const struct pfl_loss_kind cut_short = {
    "overlapping_slices", "a slice overlaps too many others, and was cut short",
    "slices overlap too many others, and were cut short", "`perfloom table slices` has them whole", false};

struct nesting {
    const struct pfl_job *job;
    pfl_slice_visitor *visit;
    void *context;
    VEC(const struct pfl_slice *) subtracks[PFL_MOST_SUBTRACKS];
};

// Among those that start together: callers, then what takes no time, then the longest.
static int by_start(const void *left, const void *right)
{
    const struct pfl_slice *a = left, *b = right;
    if (a->start != b->start || a->depth != b->depth)
        return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->depth, b->depth);
    return ORDER((uint64_t)(b->end - b->start - 1), (uint64_t)(a->end - a->start - 1));
}

static const struct pfl_slice *innermost(const struct nesting *nesting, unsigned subtrack)
{
    return nesting->subtracks[subtrack].count ? nesting->subtracks[subtrack].at[nesting->subtracks[subtrack].count - 1]
                                              : NULL;
}

// Ends what is over by the time that `next` starts; with NULL, everything.
static pfl_error *end_before(struct nesting *nesting, unsigned subtrack, const struct pfl_slice *next)
{
    for (const struct pfl_slice *open; (open = innermost(nesting, subtrack)); nesting->subtracks[subtrack].count--) {
        if (next && (open->end > next->start || (open->end == next->end && open->depth < next->depth)))
            break;
        TRY(nesting->visit(nesting->context, subtrack, open, false));
    }
    return NULL;
}

static pfl_error *nest(struct nesting *nesting, pfl_slice_list *slices, struct pfl_losses *losses)
{
    for (size_t i = 0; i < slices->count; i++) {
        TRY(pfl_check_turn(nesting->job, i));
        struct pfl_slice *slice = &slices->at[i];
        for (unsigned subtrack = 0;; subtrack++) {
            TRY(end_before(nesting, subtrack, slice));
            const struct pfl_slice *open = innermost(nesting, subtrack);
            // One request does not call another of its kind, so those go side by side.
            bool fits = !open || (open->end >= slice->end && (slice->is_region || open->category != slice->category));
            if (!fits && subtrack + 1 < PFL_MOST_SUBTRACKS)
                continue;
            TRY(pfl_lose(losses, &cut_short, open && open->end < slice->end, "%s", ""));
            slice->end = open ? MIN(slice->end, open->end) : slice->end;
            TRY(VEC_PUSH(&nesting->subtracks[subtrack], slice));
            TRY(nesting->visit(nesting->context, subtrack, slice, true));
            break;
        }
    }
    for (unsigned subtrack = 0; subtrack < PFL_MOST_SUBTRACKS; subtrack++)
        TRY(end_before(nesting, subtrack, NULL));
    return NULL;
}

pfl_error *pfl_nest_slices(const struct pfl_job *job, pfl_slice_list *slices, pfl_slice_visitor *visit, void *context,
                           struct pfl_losses *losses)
{
    if (!slices->count) // A log may claim millions of ranks that did nothing.
        return NULL;
    struct nesting nesting = {job, visit, context};
    TRY(VEC_LONG_SORT(job, slices, by_start));
    pfl_error *error = nest(&nesting, slices, losses);
    for (unsigned subtrack = 0; subtrack < PFL_MOST_SUBTRACKS; subtrack++)
        free(nesting.subtracks[subtrack].at);
    return error;
}
