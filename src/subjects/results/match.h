// Decides what on the candidate's side is compared with what on the baseline's.
#pragma once

#include "subjects/results/pairing.h"

/** Pairs the series of two sides by name, and adds at most `most_causes` rows for each that has profiles; 0 for all. */
MUST_USE pfl_error *pfl_match_sides(struct pfl_result_set *baseline, struct pfl_result_set *candidate,
                                    size_t most_causes, struct pfl_comparison_plan *plan, struct pfl_batch *causes);
