// The findings of benchmark results: what has no verdict and what it needs, and how far the verdicts can be trusted.
#pragma once

#include "engine/findings.h"
#include "engine/trace.h"
#include "subjects/results/pairing.h"

/** `rows` are those of `comparison`, one for each pairing. */
MUST_USE pfl_error *pfl_examine_comparison(const struct pfl_comparison_plan *plan, const struct pfl_batch *rows,
                                           struct pfl_findings *findings);
/** Of the benchmarks themselves, whether or not they are compared. `side` is such as " of the baseline", or "". */
MUST_USE pfl_error *pfl_examine_cells(const struct pfl_result_set *set, const char *side,
                                      struct pfl_findings *findings);
/** Names the files that look like results, and that the search of a folder did not read. */
MUST_USE pfl_error *pfl_examine_passed_over(const pfl_trace *trace, struct pfl_findings *findings);
/** Says what the figures of a harness are. `channel` is where it reported them, and has no address without one. */
MUST_USE pfl_error *pfl_examine_harness(const struct pfl_result_set *set, struct pfl_str channel,
                                        struct pfl_findings *findings);
