// Shares a period out among layers of intervals, so that each instant goes to the first layer that covers it.
#pragma once

#include "base/vec.h"

struct gpu_interval {
    int64_t start, end;
    uint32_t label;
};

/** In order of time, and without overlaps. */
typedef VEC(struct gpu_interval) gpu_layer;

/** Adds the part of an interval that follows those in the layer. Intervals come in the order of their starts. */
MUST_USE static inline pfl_error *gpu_layer_add(gpu_layer *layer, struct gpu_interval interval)
{
    interval.start = layer->count ? MAX(interval.start, layer->at[layer->count - 1].end) : interval.start;
    return interval.start < interval.end ? VEC_PUSH(layer, interval) : NULL;
}

struct gpu_sharing {
    const gpu_layer *layers;
    unsigned count;
    void *context;
    /** Gets the pieces in order of time. One that no layer covers has the layer `count` and the label 0. */
    pfl_error *(*take)(void *context, unsigned layer, struct gpu_interval piece);
};

MUST_USE pfl_error *gpu_share_out(const struct gpu_sharing *sharing, int64_t from, int64_t to);
