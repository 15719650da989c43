// Gathers one side of a comparison. A run is one source, or the files that its ranks or CPUs wrote.
#pragma once

#include "engine/study.h"
#include "subjects/profile/parallel_runs.h"
#include "subjects/results/set.h"

struct pfl_source_kind {
    unsigned kind;
    const char *benchmark; /**< The one that its costs go into. */
};

/** A recording that has samples of the kernel, and one that has none. Either is null if there is no such recording. */
struct pfl_scopes {
    struct pfl_str with_kernel, without;
};

struct pfl_side {
    VEC(struct pfl_table_set) sources; /**< In order. Those that are not among the `answers` are packed. */
    struct pfl_answers answers;        /**< Borrows the first source, and all that are no result files. */
    struct pfl_result_set set;
    struct pfl_parallel_runs runs; /**< Empty if the user has picked an event. */
    struct pfl_scopes scopes;
    bool of_profiles;                  /**< It has other profilers' files. */
    bool has_window;                   /**< --from or --to cuts its recordings. */
    bool is_narrowed;                  /**< The user has picked an event, tracks or stacks. */
    bool per_second;                   /**< Each profile's costs are divided by its length. */
    double seconds;                    /**< Then, the sum of those. */
    bool judges_lengths;               /**< The profiles are runs of a job, and how long they last decides too. */
    VEC(struct pfl_source_kind) kinds; /**< By answer; empty unless it was read `with_runs`. */
};

void pfl_side_free(struct pfl_side *side);

/** Studies a trace. Whatever is no result file goes into the benchmark `total`, by its table `profile`. */
MUST_USE pfl_error *pfl_side_study(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool for_page);

// The same in two steps, after which the caller finishes the set. `with_runs` also fills `runs`.

MUST_USE pfl_error *pfl_side_read(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool for_page,
                                  bool with_runs);
MUST_USE pfl_error *pfl_side_gather(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole,
                                    bool with_runs);

/** Fails if the side has no results. pfl_side_gather() leaves that to its caller where elapsed time may yet be one. */
MUST_USE pfl_error *pfl_side_check(const struct pfl_side *side, const pfl_trace *trace);
