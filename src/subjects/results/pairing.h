// A series with its baseline, and which of their values a test may use.
#pragma once

#include "base/job.h"
#include "subjects/results/judge.h"
#include "subjects/results/set.h"

/** One of the two series may be NULL. So may its cell, if that side lacks the benchmark. */
struct pfl_pairing {
    const struct pfl_result *baseline, *candidate;
    const struct pfl_result_cell *baseline_cell, *candidate_cell;
    bool decides, gated;
};

/** What is compared with what, and by which rules. */
struct pfl_comparison_plan {
    VEC(struct pfl_pairing) pairings;
    struct pfl_criteria criteria;
    double usual_threshold; /**< Where the criteria have none, and drift needs no allowance. */
    bool is_printed;        /**< A harness printed the results, so --gate cpu would measure the command instead. */
    bool of_profiles;       /**< They are other profilers' files, which `bench` cannot make. */
    bool paired;
    unsigned fixed_rounds;
    const struct pfl_job *job;
};

static inline void pfl_comparison_plan_free(struct pfl_comparison_plan *plan)
{
    free(plan->pairings.at);
}

/** The values of a pairing that go into its test. The caller frees `values`. */
struct pfl_test_input {
    const char *reason; /**< Why there can be no verdict, as in the table `comparison`; or NULL. */
    double *values;     /**< The baseline's, then the candidate's in the same unit. */
    struct pfl_two_samples samples;
    bool by_file, allows_drift;
    bool is_exact; /**< The values have no noise, and need no test. */
};

MUST_USE pfl_error *pfl_take_test_input(const struct pfl_comparison_plan *plan, const struct pfl_pairing *pairing,
                                        struct pfl_test_input *out);

/** What turns the candidate's values into the baseline's unit; NaN if nothing does. */
double pfl_pairing_factor(const struct pfl_pairing *pairing);
/** False for a new benchmark, which no gate judges, unless it failed. */
bool pfl_pairing_is_gated(const struct pfl_pairing *pairing, bool paired);
