#include "output/spans.h"

enum { COARSEST_BITS = 62 };

void pfl_spans_free(struct pfl_spans *spans)
{
    free(spans->list.at);
    pfl_map_free(&spans->cells);
}

static pfl_error *place(struct pfl_spans *spans, struct pfl_merged_span span)
{
    bool stands_alone = span.count == 1 && (uint64_t)span.busy >> spans->grain_bits;
    if (!spans->grain_bits || (stands_alone && spans->grain_bits < COARSEST_BITS))
        return VEC_PUSH(&spans->list, span);
    uint64_t cell = (uint64_t)span.start >> spans->grain_bits;
    size_t index = pfl_map_get(&spans->cells, span.depth, cell);
    if (index == PFL_NONE) {
        index = spans->list.count;
        TRY(VEC_PUSH(&spans->list, span));
        TRY(pfl_map_put(&spans->cells, span.depth, cell, index));
    } else {
        pfl_span_merge(&spans->list.at[index], span);
    }
    spans->last[span.depth] = (uint32_t)index + 1;
    return NULL;
}

pfl_error *pfl_spans_coarsen(struct pfl_spans *spans)
{
    size_t count = spans->list.count;
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        first = MIN(first, spans->list.at[i].start);
        last = MAX(last, spans->list.at[i].start);
    }
    // Much finer grains than the mean distance of the spans would merge next to nothing.
    uint64_t distance = count ? (uint64_t)(last - first) / count : 0;
    unsigned useful = 63 - (unsigned)__builtin_clzll(distance / 16 | 1);
    spans->grain_bits = MIN(MAX(spans->grain_bits + 1, useful), COARSEST_BITS);
    pfl_map_free(&spans->cells);
    spans->cells = (struct pfl_map){0};
    memset(spans->last, 0, sizeof spans->last);
    spans->list.count = 0;
    for (size_t i = 0; i < count; i++) // In place: no span moves to a later index.
        TRY(place(spans, spans->list.at[i]));
    return NULL;
}

pfl_error *pfl_spans_add_slow(struct pfl_spans *spans, int64_t start, int64_t duration, uint32_t name, uint32_t depth)
{
    if (depth >= PFL_SPAN_DEPTHS) {
        spans->too_deep++;
        return NULL;
    }
    TRY(place(spans, (struct pfl_merged_span){start, start + duration, duration, duration + 1, 1, name, depth}));
    while (spans->list.count > spans->room && spans->grain_bits < COARSEST_BITS)
        TRY(pfl_spans_coarsen(spans));
    return NULL;
}
