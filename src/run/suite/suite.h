// What is to be measured, from a suite file or from the commands of a command line. docs/bench.md has the keys.
#pragma once

#include "run/suite/yaml.h"

#define PFL_ARRAY(type) \
    struct {            \
        type *at;       \
        size_t count;   \
    }

enum { PFL_MOST_CELLS = 10000, PFL_COLLECT_ALL = -1 };

enum pfl_better { PFL_BETTER_UNSAID, PFL_BETTER_LOWER, PFL_BETTER_HIGHER };

/** A value that a program reports itself. */
struct pfl_metric {
    const char *name, *unit;
    enum pfl_better better;
    const char *pattern; /**< NULL for a line of the name and a number. */
};

struct pfl_request_plan {
    unsigned line; /**< 0 if there is no such request. */
    const struct pfl_yaml *path, *form, *json, *headers;
    const char *method;
    int64_t timeout;
    bool ignores_reply;
};

struct pfl_collect_plan {
    struct pfl_request_plan request;
    int count;
    const char *field;
    struct pfl_metric metric;
    bool measures;
};

struct pfl_server_plan {
    const struct pfl_yaml *command;
    struct pfl_request_plan ready;
    int64_t timeout;
};

struct pfl_suite_step {
    const struct pfl_yaml *run, *unless;
    unsigned retry_on, retries;
    int64_t timeout;
};

enum pfl_hook { PFL_SETUP, PFL_PREPARE, PFL_CONCLUDE, PFL_CLEANUP, PFL_HOOK_COUNT };

/** Nodes are NULL, and times 0, where nothing is said. */
struct pfl_benchmark {
    const char *name, *gate;
    unsigned line;
    const struct pfl_yaml *command, *hooks[PFL_HOOK_COUNT];
    const struct pfl_yaml *variables, *environment, *files, *search_path, *expect;
    int64_t timeout;
    PFL_ARRAY(struct pfl_metric) metrics;
    struct pfl_server_plan server;
    PFL_ARRAY(struct pfl_suite_step) steps;
    struct pfl_suite_step link;
    PFL_ARRAY(struct pfl_request_plan) send;
    struct pfl_collect_plan collect;
};

struct pfl_config {
    const char *name;
    const struct pfl_yaml *variables, *environment;
};

/** A benchmark in one configuration. Those of a benchmark follow each other, the baseline first. */
struct pfl_suite_entry {
    struct pfl_benchmark *benchmark;
    const struct pfl_config *config;
};

/** How long to go on. 0 where nothing is said, and negative for a `threshold` or `warmup` of 0. */
struct pfl_pace {
    unsigned rounds, max_rounds;
    int warmup;
    int64_t max_time;
    double threshold;
};

/** A zeroed one may be freed. */
struct pfl_suite {
    struct pfl_heap heap;
    const char *path, *folder; /**< NULL without a file. */
    struct pfl_pace pace;
    unsigned jobs;
    const struct pfl_yaml *build; /**< The command that builds a revision, or NULL. */
    struct pfl_benchmark common;  /**< What the top of the file says. */
    VEC(struct pfl_suite_entry) entries;
};

/** Either reads `options->suite`, or takes `options->commands`. The options override what a file says. */
MUST_USE pfl_error *pfl_suite_create(const struct pfl_bench_options *options, const struct pfl_job *job,
                                     struct pfl_suite *out);
MUST_USE pfl_error *pfl_suite_read(const char *path, const struct pfl_job *job, struct pfl_suite *out);
void pfl_suite_free(struct pfl_suite *suite);

/** Whether the values that it collects are measurements. */
static inline bool pfl_measures_replies(const struct pfl_benchmark *benchmark)
{
    return benchmark->collect.request.line && benchmark->collect.measures && !benchmark->expect;
}

/** What the word `higher` or `lower` says. Any other text, or NULL, says nothing. */
static inline enum pfl_better pfl_better_named(const char *word)
{
    return pfl_str_is(pfl_cstr(word), "higher")  ? PFL_BETTER_HIGHER
           : pfl_str_is(pfl_cstr(word), "lower") ? PFL_BETTER_LOWER
                                                 : PFL_BETTER_UNSAID;
}

/** A finite decimal number. */
bool pfl_suite_number(struct pfl_str text, double *out);
