// The call trees of all sources of one or two traces, merged by name, as a flame graph shows them.
#pragma once

#include "engine/study.h"

enum { PFL_BASELINE, PFL_CANDIDATE, PFL_SIDES };

struct pfl_flame {
    uint32_t depth;
    pfl_name name, module;
    int64_t self[PFL_SIDES], total[PFL_SIDES]; /**< Sums over a side's sources. */
};

struct pfl_flames {
    struct pfl_dict names;
    pfl_name metric, unit;      /**< The first that any source has. Sources without it are left out, with a warning. */
    VEC(struct pfl_flame) list; /**< Depth first, with siblings in the order of their names. */
    int64_t whole[PFL_SIDES];
    size_t sources[PFL_SIDES];
    double seconds[PFL_SIDES]; /**< A comparison of rates sets these to how long each side lasts. */
    struct pfl_buffer others;  /**< The other metrics of the first source that has any, as a list for people. */
};

/**
 * `baseline` may be NULL. A source without stacks or regions gives the rows of its `profile`, as roots. What has less
 * than `least_share` of a source counts only in its caller's total. Free `out` after a failure too.
 */
MUST_USE pfl_error *pfl_gather_flames(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job,
                                      double least_share, struct pfl_flames *out);
void pfl_flames_free(struct pfl_flames *flames);

/** What turns a side's sums into costs per recording, or per second. */
static inline double pfl_flames_divisor(const struct pfl_flames *flames, unsigned side)
{
    return flames->seconds[side] > 0 ? flames->seconds[side] : (double)MAX(flames->sources[side], 1);
}
