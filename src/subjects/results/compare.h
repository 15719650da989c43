// `compare`: the sources of two traces, each gathered into one side, and the tables of what differs between them.
#pragma once

#include "engine/trace.h"
#include "subjects/results/criteria.h"
#include "subjects/results/runs.h"

struct pfl_compare_request {
    struct pfl_criteria criteria;
    size_t most_rows;
    bool for_page;
};

/** The sets of tables of a comparison, in the order in which they are listed. A zeroed one is empty. */
struct pfl_compared_tables {
    /** Each source, packed and with the label `side`, and then `whole`. The candidate's are numbered on. */
    VEC(struct pfl_table_set) sets;
    /** What has no source: `comparison`, `geometric_means`, `causes` and `findings`. It is borrowed from `sets`. */
    struct pfl_table_set whole;
    size_t first_candidate;
    double seconds[2]; /**< If profiles are compared as rates, how long those of each side last together; else 0. */
    struct pfl_runs baseline_runs, candidate_runs;
};

MUST_USE pfl_error *pfl_compare_traces(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job,
                                       const struct pfl_compare_request *options, struct pfl_compared_tables *out);
void pfl_compared_tables_free(struct pfl_compared_tables *compared);
