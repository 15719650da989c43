// Splits a change of cost among functions, regions, files or events. The unit is a run, and means add up.
#pragma once

#include "subjects/results/set.h"

/** Adds at most `most_rows` to `causes`; all if that is 0. */
MUST_USE pfl_error *pfl_list_causes(const struct pfl_profiles *baseline, const struct pfl_profiles *candidate,
                                    bool paired, size_t most_rows, struct pfl_batch *out);
