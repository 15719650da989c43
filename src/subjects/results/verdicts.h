// Tests each pairing, with a correction for how many there are, and gives it a verdict.
#pragma once

#include "engine/findings.h"
#include "subjects/results/pairing.h"

/** Fills `comparison` and `geometric_means`, and adds findings on how far they can be trusted. */
MUST_USE pfl_error *pfl_list_comparison(const struct pfl_comparison_plan *plan, struct pfl_table_set *out,
                                        struct pfl_findings *findings);
