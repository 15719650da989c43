// Splits a change of cost among functions, regions, files or events. The unit is a run, and means add up.
#pragma once

#include "subjects/results/set.h"

/** The last cause where the timed runs are known: what they differ by beyond the profiled ones. */
#define PFL_UNEXPLAINED "[unexplained]"

/** Adds at most `most_rows` to `causes`; all if that is 0. `measured` may be NULL, or has the timed runs' figure of
 * each side, which the causes then add up to. */
MUST_USE pfl_error *pfl_list_causes(const struct pfl_profiles *baseline, const struct pfl_profiles *candidate,
                                    bool paired, const double *measured, size_t most_rows, struct pfl_batch *out);
