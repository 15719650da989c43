#include "api/html/strip.h"

enum { COARSEST_BITS = 62 };

void pfl_strip_free(struct pfl_strip *strip)
{
    free(strip->runs.at);
    pfl_map_free(&strip->cells);
}

static pfl_error *place(struct pfl_strip *strip, struct pfl_run run)
{
    bool stands_alone = run.count == 1 && (uint64_t)run.busy >> strip->grain_bits;
    if (!strip->grain_bits || (stands_alone && strip->grain_bits < COARSEST_BITS))
        return VEC_PUSH(&strip->runs, run);
    uint64_t cell = (uint64_t)run.start >> strip->grain_bits;
    size_t index = pfl_map_get(&strip->cells, run.depth, cell);
    if (index == PFL_NONE) {
        index = strip->runs.count;
        TRY(VEC_PUSH(&strip->runs, run));
        TRY(pfl_map_put(&strip->cells, run.depth, cell, index));
    } else {
        pfl_run_merge(&strip->runs.at[index], run);
    }
    strip->last[run.depth] = (uint32_t)index + 1;
    return NULL;
}

pfl_error *pfl_strip_coarsen(struct pfl_strip *strip)
{
    size_t count = strip->runs.count;
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        first = MIN(first, strip->runs.at[i].start);
        last = MAX(last, strip->runs.at[i].start);
    }
    // Much finer grains than the mean distance of the runs would merge next to nothing.
    uint64_t distance = count ? (uint64_t)(last - first) / count : 0;
    unsigned useful = 63 - (unsigned)__builtin_clzll(distance / 16 | 1);
    strip->grain_bits = MIN(MAX(strip->grain_bits + 1, useful), COARSEST_BITS);
    pfl_map_free(&strip->cells);
    strip->cells = (struct pfl_map){0};
    memset(strip->last, 0, sizeof strip->last);
    strip->runs.count = 0;
    for (size_t i = 0; i < count; i++) // In place: no run moves to a later index.
        TRY(place(strip, strip->runs.at[i]));
    return NULL;
}

pfl_error *pfl_strip_add_slow(struct pfl_strip *strip, int64_t start, int64_t duration, uint32_t name, uint32_t depth)
{
    if (depth >= PFL_STRIP_DEPTHS) {
        strip->too_deep++;
        return NULL;
    }
    TRY(place(strip, (struct pfl_run){start, start + duration, duration, duration + 1, 1, name, depth}));
    while (strip->runs.count > strip->room && strip->grain_bits < COARSEST_BITS)
        TRY(pfl_strip_coarsen(strip));
    return NULL;
}
