// What a comparison does for other profilers' files: it takes rates where the clock has cut the profiles, and charges
// bytes and waits to the program's own functions.
#pragma once

#include "subjects/results/side.h"

/** Follows the study of a side. Replaces rows of `profile` by those of `origins`, and gives an idle profile a row. */
MUST_USE pfl_error *pfl_prepare_profiles(struct pfl_side *side, const pfl_trace *trace);

/** What turns a profile's costs into rates: its length in seconds, but 1 for a snapshot. */
double pfl_rate_divisor(const struct pfl_table_set *tables, struct pfl_str metric);

/** Sets each side's `per_second` and `seconds`. Fails if it matters, and neither the files nor the user tell. */
MUST_USE pfl_error *pfl_choose_rates(struct pfl_side *baseline, struct pfl_side *candidate,
                                     struct pfl_findings *findings);
/** Whether that was chosen for a metric of the comparison that has these tables. */
bool pfl_compares_rates(const struct pfl_table_set *whole, struct pfl_str metric);

/** Adds the benchmark `elapsed`, if the side `judges_lengths`. */
MUST_USE pfl_error *pfl_add_lengths(struct pfl_side *side);
/** Follows the comparison. Where the clock and the CPUs fix the total, a function that has grown is the only sign. */
MUST_USE pfl_error *pfl_examine_saturation(const struct pfl_side *baseline, const struct pfl_side *candidate,
                                           const struct pfl_table_set *whole, struct pfl_findings *findings);
