// One track of a time line, in bounded memory. Spans shorter than its *grain* are merged with their neighbours.
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"

enum { PFL_SPAN_DEPTHS = 24 };

struct pfl_merged_span {
    int64_t start, end;
    int64_t busy;  /**< The sum of the spans' durations. */
    int64_t votes; /**< The lead of `name`. A name that has most of the time always ends in the lead. */
    uint32_t count, name, depth;
};

/** A zeroed one is empty. Set `room` before adding to it. */
struct pfl_spans {
    VEC(struct pfl_merged_span) list;
    size_t room;
    unsigned grain_bits;            /**< The grain is 2 to this power, in ns. 0: nothing is merged. */
    struct pfl_map cells;           /**< By depth and by the cell of the grain that it starts in: a merged span. */
    uint32_t last[PFL_SPAN_DEPTHS]; /**< The merged span that was last added to, plus one. */
    int64_t too_deep;               /**< Spans that were left out. */
};

void pfl_spans_free(struct pfl_spans *spans);
MUST_USE pfl_error *pfl_spans_add_slow(struct pfl_spans *spans, int64_t start, int64_t duration, uint32_t name,
                                       uint32_t depth);
/** Doubles the grain, at least. */
MUST_USE pfl_error *pfl_spans_coarsen(struct pfl_spans *spans);

static ALWAYS_INLINE void pfl_span_merge(struct pfl_merged_span *span, struct pfl_merged_span more)
{
    span->start = MIN(span->start, more.start);
    span->end = MAX(span->end, more.end);
    span->busy += more.busy;
    span->count += more.count;
    int64_t votes = span->votes + (span->name == more.name ? more.votes : -more.votes);
    span->name = votes < 0 ? more.name : span->name;
    span->votes = votes < 0 ? -votes : votes;
}

MUST_USE static ALWAYS_INLINE pfl_error *pfl_spans_add(struct pfl_spans *spans, int64_t start, int64_t duration,
                                                       uint32_t name, uint32_t depth)
{
    if (likely(depth < PFL_SPAN_DEPTHS && spans->last[depth])) {
        struct pfl_merged_span *span = &spans->list.at[spans->last[depth] - 1];
        if (likely(!((uint64_t)((span->start ^ start) | duration) >> spans->grain_bits))) {
            pfl_span_merge(span, (struct pfl_merged_span){start, start + duration, duration, duration + 1, 1, name});
            return NULL;
        }
    }
    return pfl_spans_add_slow(spans, start, duration, name, depth);
}
