// A study answers questions about one source: it runs the analyses that they need over a single pass of its tables.
#pragma once

#include "trace/scan.h"

struct pfl_questions {
    uint64_t tables;       /**< The computed tables wanted; also `diagnostics`. */
    const char *callers;   /**< The function whose `callers` are wanted. */
    const char *lines;     /**< The function whose `lines` are wanted. */
    double least_share;    /**< Trees leave out what costs less. */
    unsigned depth;        /**< Levels of a tree; 0 for the default. */
    bool demangle_regions; /**< Tables keep their names as stored; pages need not. */
    size_t most_rows;      /**< For each metric, in the flat tables; 0 for all. */
};

#define PFL_DEFAULT_LEAST_SHARE 0.01

struct pfl_study {
    const struct pfl_questions *questions;
    struct pfl_source *source;
    const struct pfl_filter *filter;
    unsigned lanes;
    struct pfl_request request;
    struct pfl_table_set *out; /**< `diagnostics` is filled before any analysis finishes. */
};

static inline bool pfl_study_wants(const struct pfl_study *study, enum pfl_table table)
{
    return study->questions->tables & PFL_BIT(table);
}

static inline size_t pfl_rows_to_list(const struct pfl_study *study, size_t count)
{
    return study->questions->most_rows ? MIN(count, study->questions->most_rows) : count;
}

/** `take` and `commit` are as for a pfl_consumer; `take` also gets tables that only other analyses asked for. */
struct pfl_analysis {
    uint64_t gives;
    /** Adds what it needs to the study's request. `destroy` is called whenever this has set `*state`. */
    pfl_error *(*create)(struct pfl_study *study, void **state);
    pfl_error *(*take)(void *state, unsigned lane, const struct pfl_batch *batch);
    pfl_error *(*commit)(void *state, unsigned lane);
    pfl_error *(*finish)(void *state);
    void (*destroy)(void *state);
};

extern const struct pfl_analysis pfl_costs_analysis, pfl_contents_analysis;

/** The tables of several sources. They always include `sources`, `metadata` and `metrics`. */
struct pfl_answers {
    struct pfl_table_set *sources;
    size_t count;
    size_t failed; /**< Sources that were left out. */
};

void pfl_answers_free(struct pfl_answers *answers);

/**
 * Studies `count` sources from `first` on, in parallel, and warns of their losses in order.
 * With `keep_going`, a source at fault is named to the caller and left out; otherwise it fails the whole.
 */
MUST_USE pfl_error *pfl_study_sources(pfl_trace *trace, const struct pfl_job *job,
                                      const struct pfl_questions *questions, size_t first, size_t count,
                                      bool keep_going, struct pfl_answers *out);

/** Produces a computed table, or `diagnostics`, for all sources in turn. It keeps the trace alive. */
MUST_USE pfl_error *pfl_produce_answers(pfl_trace *trace, enum pfl_table table, struct pfl_producer *out);
