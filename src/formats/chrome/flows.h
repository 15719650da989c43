// Pairs the points of flows, and finds the slice that each belongs to. Only a scan that wants `flows` pays for this.
#pragma once

#include "formats/chrome/trace.h"

struct chrome_bound_point {
    const struct chrome_flow_point *point;
    const struct chrome_bound_point *from; /**< Where the arrow to it starts, or NULL. */
    const struct chrome_span *span;        /**< NULL if it has none. */
    uint32_t track;
};

/** Gives one for each of the trace's points. The caller frees `*out`, after a failure too. */
MUST_USE pfl_error *chrome_bind_flows(const struct chrome_trace *trace, const struct pfl_job *job,
                                      struct chrome_bound_point **out);

/** Adds the arrow that leads to a point, if the filter keeps the slices at both its ends. */
MUST_USE pfl_error *chrome_add_flow(struct pfl_scan *scan, const struct chrome_bound_point *to);
