// Judges series against their baselines, and explains the differences.
#pragma once

#include "analysis/findings.h"
#include "analysis/results/judge.h"
#include "analysis/results/set.h"
#include "base/job.h"

/** One of the two may be NULL. */
struct pfl_pairing {
    const struct pfl_result *baseline, *candidate;
    bool decides, gated;
    bool baseline_failed, candidate_failed; /**< In any metric. */
};

/** The caller frees `pairings.at`. */
struct pfl_comparing {
    VEC(struct pfl_pairing) pairings;
    double threshold;
    bool paired;
    unsigned fixed_rounds;
    const struct pfl_job *job;
};

static inline void pfl_comparing_free(struct pfl_comparing *comparing)
{
    free(comparing->pairings.at);
}

/** Whether any run of a benchmark and configuration failed. */
bool pfl_cell_failed(struct pfl_result_set *set, struct pfl_str benchmark, struct pfl_str config);

/** Fills `comparison` and `geometric_means`, and adds findings on how far they can be trusted. */
MUST_USE pfl_error *pfl_list_comparison(const struct pfl_comparing *comparing, struct pfl_table_set *out,
                                        struct pfl_findings *findings);
/** Follows the table `comparison`. */
MUST_USE pfl_error *pfl_list_geometric_means(struct pfl_table_set *out);

/** Adds at most `most_rows` to `causes`; all if that is 0. */
MUST_USE pfl_error *pfl_list_causes(const struct pfl_profiles *baseline, const struct pfl_profiles *candidate,
                                    bool paired, size_t most_rows, struct pfl_batch *out);

/** The set of `enum pfl_outcome` that the gated rows of `comparison` have. */
unsigned pfl_outcomes_of(const struct pfl_batch *comparison);
