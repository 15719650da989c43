// One lane of a time line, in bounded memory. Spans shorter than its *grain* are merged with their neighbours.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"

enum { PFL_STRIP_DEPTHS = 24 };

struct pfl_run {
    int64_t start, end;
    int64_t busy;  /**< The sum of the spans' durations. */
    int64_t votes; /**< The lead of `name`. A name that has most of the time always ends in the lead. */
    uint32_t count, name, depth;
};

/** A zeroed one is empty. Set `room` before adding to it. */
struct pfl_strip {
    VEC(struct pfl_run) runs;
    size_t room;
    unsigned grain_bits;             /**< The grain is 2 to this power, in ns. 0: nothing is merged. */
    struct pfl_map cells;            /**< By depth and by the cell of the grain that it starts in: a merged run. */
    uint32_t last[PFL_STRIP_DEPTHS]; /**< The merged run that was last added to, plus one. */
    int64_t too_deep;                /**< Spans that were left out. */
};

void pfl_strip_free(struct pfl_strip *strip);
MUST_USE pfl_error *pfl_strip_add_slow(struct pfl_strip *strip, int64_t start, int64_t duration, uint32_t name,
                                       uint32_t depth);
/** Doubles the grain, at least. */
MUST_USE pfl_error *pfl_strip_coarsen(struct pfl_strip *strip);

static ALWAYS_INLINE void pfl_run_merge(struct pfl_run *run, struct pfl_run more)
{
    run->start = MIN(run->start, more.start);
    run->end = MAX(run->end, more.end);
    run->busy += more.busy;
    run->count += more.count;
    int64_t votes = run->votes + (run->name == more.name ? more.votes : -more.votes);
    run->name = votes < 0 ? more.name : run->name;
    run->votes = votes < 0 ? -votes : votes;
}

MUST_USE static ALWAYS_INLINE pfl_error *pfl_strip_add(struct pfl_strip *strip, int64_t start, int64_t duration,
                                                       uint32_t name, uint32_t depth)
{
    if (likely(depth < PFL_STRIP_DEPTHS && strip->last[depth])) {
        struct pfl_run *run = &strip->runs.at[strip->last[depth] - 1];
        if (likely(!((uint64_t)((run->start ^ start) | duration) >> strip->grain_bits))) {
            pfl_run_merge(run, (struct pfl_run){start, start + duration, duration, duration + 1, 1, name});
            return NULL;
        }
    }
    return pfl_strip_add_slow(strip, start, duration, name, depth);
}
