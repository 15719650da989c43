// What the user has said about judging results: --gate and --threshold.
#pragma once

#include "base/error.h"

/** A zeroed one leaves everything to the files and the defaults. */
struct pfl_criteria {
    struct pfl_str metric; /**< The one that decides. */
    bool has_direction, higher_is_better;
    bool has_threshold;
    double threshold; /**< As a fraction. */
    const char *per;  /**< As in `struct pfl_compare_options`. */
};

/** From the fields of the public options. It borrows `gate`, which may be NULL. */
static inline struct pfl_criteria pfl_criteria_of(const char *gate, double threshold_percent)
{
    struct pfl_criteria criteria = {pfl_cstr(gate), .has_threshold = threshold_percent != 0,
                                    .threshold = MAX(threshold_percent, 0) / 100};
    criteria.higher_is_better = pfl_str_ends(criteria.metric, ":higher");
    criteria.has_direction = criteria.higher_is_better || pfl_str_ends(criteria.metric, ":lower");
    if (criteria.has_direction)
        criteria.metric.size -= strlen(criteria.higher_is_better ? ":higher" : ":lower");
    return criteria;
}
