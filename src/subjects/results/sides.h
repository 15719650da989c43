// `compare`: the sources of two traces, each gathered into one side, and the tables of what differs between them.
#pragma once

#include "engine/study.h"
#include "subjects/results/comparison.h"

struct pfl_side {
    struct pfl_answers answers;
    struct pfl_result_set set;
};

/** Studies a trace. Whatever is no result file goes into the benchmark `total`, by its table `profile`. */
MUST_USE pfl_error *pfl_side_study(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool for_page);

struct pfl_contrast_options {
    struct pfl_criteria criteria;
    size_t most_rows;
    bool for_page;
};

/** The sets of tables of a comparison, in the order in which they are listed. A zeroed one is empty. */
struct pfl_contrast {
    /** Each source, with the label `side`. The candidate's are numbered on from the baseline's. */
    VEC(struct pfl_table_set) sets;
    /** The last of them has no source: `comparison`, `geometric_means`, `causes` and `findings`. */
    struct pfl_table_set *whole;
    size_t first_candidate;
};

MUST_USE pfl_error *pfl_contrast_traces(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job,
                                        const struct pfl_contrast_options *options, struct pfl_contrast *out);
void pfl_contrast_free(struct pfl_contrast *contrast);

/** Pairs the series of two sides by name, and lists the causes of those that have profiles. */
MUST_USE pfl_error *pfl_match_sides(struct pfl_side *baseline, struct pfl_side *candidate,
                                    const struct pfl_contrast_options *options, struct pfl_comparing *comparing,
                                    struct pfl_batch *causes);
