// Gathers one side of a comparison. A run is one source, or the files that its ranks or CPUs wrote.
#pragma once

#include "engine/study.h"
#include "subjects/profile/parallel_runs.h"
#include "subjects/results/set.h"
#include "table/packed.h"

struct pfl_source_kind {
    unsigned kind;
    const char *benchmark; /**< The one that its costs go into. */
};

struct pfl_side {
    struct pfl_answers answers; /**< The first source, and all that are no result files. */
    /** One for each source, in order. It is empty while that source is among the `answers`. */
    VEC(struct pfl_packed_tables) packed;
    struct pfl_result_set set;
    struct pfl_parallel_runs runs;     /**< Empty if the user has picked an event. */
    bool of_profiles;                  /**< It has other profilers' files. */
    bool has_window;                   /**< --from or --to cuts its recordings. */
    bool is_narrowed;                  /**< The user has picked an event, tracks or stacks. */
    bool per_second;                   /**< Each profile's costs are divided by its length. */
    double seconds;                    /**< Then, the sum of those. */
    bool judges_lengths;               /**< The profiles are runs of a job, and how long they last decides too. */
    VEC(struct pfl_source_kind) kinds; /**< By answer; empty unless it was read `with_runs`. */
};

void pfl_side_free(struct pfl_side *side);

/** Visits all sources in order. The rows last as long as the side, and `tables` until the visit returns. */
MUST_USE pfl_error *pfl_side_visit(const struct pfl_side *side, void *context,
                                   pfl_error *(*visit)(void *context, const struct pfl_table_set *tables));

/** Studies a trace. Whatever is no result file goes into the benchmark `total`, by its table `profile`. */
MUST_USE pfl_error *pfl_side_study(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool for_page);

// The same in two steps, after which the caller finishes the set. `with_runs` also fills `runs`.

MUST_USE pfl_error *pfl_side_read(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole, bool for_page,
                                  bool with_runs);
MUST_USE pfl_error *pfl_side_gather(struct pfl_side *side, pfl_trace *trace, const struct pfl_job *whole,
                                    bool with_runs);

/** Fails if the side has no results. pfl_side_gather() leaves that to its caller where elapsed time may yet be one. */
MUST_USE pfl_error *pfl_side_check(const struct pfl_side *side, const pfl_trace *trace);
