// Judges series against their baselines, and explains the differences.
#pragma once

#include "base/job.h"
#include "engine/findings.h"
#include "subjects/results/judge.h"
#include "subjects/results/set.h"

/** One of the two series may be NULL. So may its cell, if that side lacks the benchmark. */
struct pfl_pairing {
    const struct pfl_result *baseline, *candidate;
    const struct pfl_result_cell *baseline_cell, *candidate_cell;
    bool decides, gated;
};

/** The caller frees `pairings.at`. */
struct pfl_comparing {
    VEC(struct pfl_pairing) pairings;
    struct pfl_criteria criteria;
    double usual_threshold; /**< Where the criteria have none, and drift needs no allowance. */
    bool paired;
    unsigned fixed_rounds;
    const struct pfl_job *job;
};

static inline void pfl_comparing_free(struct pfl_comparing *comparing)
{
    free(comparing->pairings.at);
}

/** Fills `comparison` and `geometric_means`, and adds findings on how far they can be trusted. */
MUST_USE pfl_error *pfl_list_comparison(const struct pfl_comparing *comparing, struct pfl_table_set *out,
                                        struct pfl_findings *findings);
/** Follows the table `comparison`. */
MUST_USE pfl_error *pfl_list_geometric_means(struct pfl_table_set *out);

/** Adds at most `most_rows` to `causes`; all if that is 0. */
MUST_USE pfl_error *pfl_list_causes(const struct pfl_profiles *baseline, const struct pfl_profiles *candidate,
                                    bool paired, size_t most_rows, struct pfl_batch *out);
