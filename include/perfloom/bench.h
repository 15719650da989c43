/** Running benchmarks. perfloom.h includes this, and docs/bench.md is the guide. */
#ifndef PERFLOOM_BENCH_H
#define PERFLOOM_BENCH_H

#include "perfloom.h"

#ifdef __cplusplus
extern "C" {
#endif

/** Lists end with NULL, and may be NULL. What is set here overrides what a suite says. */
struct pfl_bench_options {
    size_t size;
    const char *suite;           /**< A suite file. */
    const char *const *commands; /**< In place of a suite. The first is the baseline. */
    const char *const *names;    /**< Of the commands, in their order. */
    /** "NAME=A,B,C": the commands run with each value in place of {NAME}. A backslash before a comma keeps it. */
    const char *const *parameters;
    /** "NAME[:UNIT][:higher|:lower][=REGEX]": values that the commands print themselves. */
    const char *const *metrics;
    /** One for all commands, or one for each. */
    const char *const *setup, *const *prepare, *const *conclude, *const *cleanup;

    const char *const *builds;  /**< "NAME=DIR". Each is compared with the first. */
    const char *const *filters; /**< Patterns for a benchmark, a configuration or "BENCHMARK:CONFIG". */
    unsigned shard, shards;     /**< Runs only one of so many parts, counted from 1. Each keeps its baselines. */

    /** The metric that decides, as "NAME[:higher|:lower]". NULL: the first self-reported one, or else "wall". */
    const char *gate;
    double threshold_percent; /**< The least change that counts. 0: 2%. Negative: any. */
    unsigned rounds;          /**< Exactly so many. 0: until the verdicts are sure. */
    unsigned max_rounds;      /**< 0: 320. */
    int warmup;               /**< Rounds that are not stored. 0: one. Negative: none. */
    int64_t max_time_ns;      /**< After the first round, no run starts later than this. 0: no limit. */
    int64_t timeout_ns;       /**< A run that takes longer fails. 0: no limit. */

    const char *save; /**< The results file. It must be new or empty, unless `resume` is set. */
    bool resume;      /**< Goes on from what `save` holds, unless a program has changed. */
    bool explain;     /**< Also records profiles, with the perf on PATH. */
    /** For reading the profiles and the results. May be NULL. */
    const struct pfl_open_options *open;

    /* The callbacks run on the caller's thread. Their strings live until they return. */

    /** As in pfl_open_options. Each cell that fails is named with `failed` set. */
    void (*warn)(void *user, bool failed, const char *message, const char *hint);
    /** As in pfl_record_options. */
    void (*note)(void *user, const char *message);
    /** Called at least 20 times a second. Returning false ends the run under way, and keeps those before it. */
    bool (*progress)(void *user, const char *activity, double fraction);
    /** Hears each reply that a run collected from its server, as it was sent, if the run succeeded. */
    void (*collected)(void *user, const char *benchmark, const char *config, unsigned round, const char *value);
    void *user;

    bool keep_baselines; /**< A cell that `filters` picks brings its baseline along, as a gate needs. */

    /** In place of `builds`: revisions of the git repository around the current folder. "." is its working tree. */
    const char *const *revisions;
    const char *build_command; /**< Runs once in the checkout of each revision. */
};

struct pfl_bench_result {
    pfl_trace *trace; /**< The results, for pfl_report() and pfl_scan(). The caller closes it. */
    unsigned failed;  /**< How many cells failed. */
    bool interrupted; /**< By `progress`. */
    bool empty;       /**< The shard has no cell, so `trace` has no results, and `save` was not written. */
};

/**
 * Runs commands or a suite in shuffled rounds. A cell that fails does not make the call fail.
 * It forks, and a child's peak memory starts at its parent's: if the caller holds more than 16 MiB, only runs that
 * need clearly more get an `rss`.
 */
PFL_API pfl_error *pfl_bench(const struct pfl_bench_options *options, struct pfl_bench_result *out);

/**
 * Finds the commits from `good` to `bad` at which a benchmark changed, and writes a page, or the tables `bisection` and
 * `causes`. docs/bisect.md is the guide. `revisions`, `builds` and `shards` must not be set.
 * `outcomes`, which may be NULL, gets the `enum pfl_outcome` of the two ends. If `progress` or `max_time_ns` stops the
 * search, what is known so far is written, and it gets PFL_GOT_NO_VERDICT.
 */
PFL_API pfl_error *pfl_bisect(const char *good, const char *bad, const struct pfl_bench_options *options,
                              const struct pfl_sink *sink, unsigned *outcomes);

#ifdef __cplusplus
}
#endif

#endif
