// The search for the commits at which a benchmark changed. docs/bisect.md gives the method.
//
// Values are compared only within a round, in which two or three commits run in turn. A trial is a list of such rounds.
#pragma once

#include "engine/study.h"
#include "output/page.h"
#include "run/bench/bench.h"
#include "subjects/results/tables.h"

enum { BISECT_SHORT_HASH = 10, BISECT_MOST_IN_TRIAL = 3 };

struct pfl_bisect_commit {
    const char *hash, *subject, *short_hash;
    const char *reverts;          /**< The start of the hash that its message says it reverts, or NULL. */
    unsigned merged;              /**< Of a merge, the number of a parent that the search does not follow; else 0. */
    struct pfl_revision revision; /**< Zeroed until it is needed. */
    const char *error;            /**< Why it cannot be built or measured, or NULL. */
    bool was_built, was_reused;
    bool tried, culprit, suspect;
    size_t baseline; /**< The commit against which `judgement` was made. */
    struct pfl_judgement judgement;
};

/** A benchmark in one configuration, by its deciding metric. */
struct pfl_bisect_series {
    const char *name;
    struct pfl_written_metric metric;
    const char *filter; /**< Picks the cell that measures it. NULL until it has run, and without a suite. */
};

/** Indices of `commits`, oldest first. */
struct pfl_commit_set {
    size_t of[BISECT_MOST_IN_TRIAL], count;
};

struct pfl_bisect_round {
    struct pfl_commit_set commits;
    bool used; /**< By a trial. Those of a file that is resumed wait for theirs. */
};

struct pfl_trial {
    struct pfl_commit_set commits;
    VEC(uint32_t) rounds;
};

struct pfl_bisect {
    /** Only planned, and never run. It has the caller's options, the suite and the repository. */
    struct pfl_bench plan;
    /** From the good commit to the bad one, each a parent of the next. */
    VEC(struct pfl_bisect_commit) commits;
    VEC(struct pfl_bisect_series) series;
    struct pfl_dict series_names; /**< A code is an index from 1. */
    VEC(struct pfl_bisect_round) rounds;
    VEC(double) values;
    struct pfl_map value_index; /**< By round, commit and series. */

    size_t followed;               /**< The series that the search follows, or PFL_NONE. */
    struct pfl_judgement whole;    /**< Of the two ends. */
    size_t also_changed, unjudged; /**< Other series. */
    bool lost_series;              /**< The good end has one that the bad end lacks. */
    size_t from, to;               /**< The range that is being searched. */
    bool met_dead_end, stopped, out_of_time;
    int64_t time_limit;

    struct pfl_results_writer writer;
    char identity[24]; /**< Tells this search from others. */
    struct pfl_table_set tables;
};

static inline void pfl_trial_free(struct pfl_trial *trial)
{
    free(trial->rounds.at);
}

#define SCOPED_TRIAL(name, count, ...) SCOPED(pfl_trial_free) struct pfl_trial name = {{{__VA_ARGS__}, count}}

static inline bool bisect_is_change(enum pfl_verdict verdict)
{
    return verdict == PFL_SLOWER || verdict == PFL_FASTER;
}

// bisect.c

/** `plan.options` must be set, and the rest zeroed. An interruption sets `stopped`, and is no error. */
MUST_USE pfl_error *pfl_bisect_run(struct pfl_bisect *bisect, const char *good, const char *bad);
void pfl_bisect_free(struct pfl_bisect *bisect);

// commits.c

MUST_USE pfl_error *bisect_list_commits(struct pfl_bisect *bisect, const char *good, const char *bad);

// search.c

MUST_USE pfl_error *bisect_search(struct pfl_bisect *bisect);

// measure.c

/**
 * Gives the trial so many rounds. If its middle commit cannot be built or measured, that gets an `error` instead.
 * Fails as PFL_CANCELLED when the time is up, too.
 */
MUST_USE pfl_error *bisect_measure(struct pfl_bisect *bisect, struct pfl_trial *trial, size_t rounds);
/** Profiles a commit against the one before it, and adds to `causes`. */
MUST_USE pfl_error *bisect_explain(struct pfl_bisect *bisect, size_t commit);

// values.c

MUST_USE pfl_error *bisect_find_series(struct pfl_bisect *bisect, struct pfl_str name, struct pfl_written_metric metric,
                                       size_t *out);
MUST_USE pfl_error *bisect_set_value(struct pfl_bisect *bisect, size_t round, size_t commit, size_t series,
                                     double value);
/** NaN if there is none. */
double bisect_value(const struct pfl_bisect *bisect, size_t round, size_t commit, size_t series);
/** Judges two of a trial's commits by all its rounds, at the level 0.05 / `tests`. */
MUST_USE pfl_error *bisect_judge(const struct pfl_bisect *bisect, const struct pfl_trial *trial, size_t baseline,
                                 size_t candidate, size_t series, unsigned tests, struct pfl_judgement *out);

// journal.c

/** Opens the file of `save`, if there is one, and takes up its rounds. */
MUST_USE pfl_error *bisect_open_journal(struct pfl_bisect *bisect);
/** Writes the rounds from `first` on, which all have the same commits. */
MUST_USE pfl_error *bisect_save_rounds(struct pfl_bisect *bisect, size_t first);

/** The tables of a results file. A zeroed one may be freed. */
struct pfl_bisect_file {
    pfl_trace *trace;
    struct pfl_combined combining;
    struct pfl_answers answers;
};

MUST_USE pfl_error *bisect_read_file(const struct pfl_bisect *bisect, const char *path, pfl_table_bits tables,
                                     struct pfl_bisect_file *out);
void bisect_file_free(struct pfl_bisect_file *file);

// page.c

void pfl_bisect_page(const struct pfl_bisect *bisect, struct pfl_page *page);
