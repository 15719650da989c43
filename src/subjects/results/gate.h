// Sums a report or a comparison up for --fail-on.
#pragma once

#include "engine/trace.h"
#include "subjects/results/criteria.h"
#include "table/batch.h"

/** Gathers outcomes. Each of `fail_on` that is met is told to the job's caller, with what it needs. */
struct pfl_gate {
    unsigned fail_on;
    const struct pfl_job *job;
    unsigned outcomes; /**< A set of `enum pfl_outcome`. */
};

/** Takes the tables `comparison`, `steps` and `findings` of these sets. */
MUST_USE pfl_error *pfl_gate_check(struct pfl_gate *gate, const struct pfl_table_set *sets, size_t count);

/** Fails if --gate names a metric that none of the sets' `benchmarks` has. */
MUST_USE pfl_error *pfl_require_gated_metric(const struct pfl_criteria *criteria, const struct pfl_table_set *sets,
                                             size_t count);
