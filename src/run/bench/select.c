// --filter and --shard.
#include <fnmatch.h>

#include "base/text.h"
#include "run/bench/bench.h"

static bool matches(const char *pattern, const regex_t *expression, struct pfl_suite_entry entry)
{
    const char *benchmark = entry.benchmark->name, *config = entry.config->name ? entry.config->name : "";
    SCOPED_BUFFER(colon);
    SCOPED_BUFFER(slash);
    const char *names[] = {benchmark, config, pfl_buffer_set(&colon, "%s:%s", benchmark, config),
                           pfl_buffer_set(&slash, "%s/%s", benchmark, config)};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (expression ? regexec(expression, names[i], 0, NULL, 0) == 0
                       : strcmp(pattern, names[i]) == 0 || fnmatch(pattern, names[i], 0) == 0)
            return true;
    return false;
}

static bool mark(const struct pfl_suite *suite, const char *pattern, const regex_t *expression, bool *picked)
{
    bool any = false;
    for (size_t i = 0; i < suite->entries.count; i++)
        if (matches(pattern, expression, suite->entries.at[i]))
            any = picked[i] = true;
    return any;
}

// Whole names come first, so that "interpreter" does not bring "legacy-interpreter" along.
static pfl_error *apply_filter(const struct pfl_suite *suite, const char *pattern, bool *picked)
{
    regex_t expression;
    bool any = mark(suite, pattern, NULL, picked);
    if (!any && regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) == 0) {
        any = mark(suite, pattern, &expression, picked);
        regfree(&expression);
    }
    if (any)
        return NULL;
    struct pfl_guess guess = {.word = pattern};
    for (size_t i = 0; i < suite->entries.count; i++) {
        pfl_guess_offer(&guess, suite->entries.at[i].benchmark->name);
        if (suite->entries.at[i].config->name)
            pfl_guess_offer(&guess, suite->entries.at[i].config->name);
    }
    SCOPED_BUFFER(hint);
    return pfl_usage(guess.best ? pfl_buffer_set(&hint, "did you mean '%s'?", guess.best)
                                : "name a benchmark, a configuration or BENCHMARK:CONFIG; * is a wildcard",
                     "--filter '%s' matches no cell", pattern);
}

static void keep(struct pfl_suite *suite, const bool *picked)
{
    size_t kept = 0;
    for (size_t i = 0; i < suite->entries.count; i++)
        if (picked[i])
            suite->entries.at[kept++] = suite->entries.at[i];
    suite->entries.count = kept;
}

static bool starts_benchmark(const struct pfl_suite *suite, size_t i)
{
    return !i || strcmp(suite->entries.at[i].benchmark->name, suite->entries.at[i - 1].benchmark->name) != 0;
}

// Without its baseline a candidate would be judged against another candidate, or not at all.
static void mark_baselines(struct pfl_bench *bench, bool *picked)
{
    const struct pfl_suite *suite = &bench->suite;
    bool any = false;
    for (size_t i = 0, baseline = 0; i < suite->entries.count; i++) {
        baseline = starts_benchmark(suite, i) ? i : baseline;
        any |= picked[i] && !picked[baseline];
        picked[baseline] |= picked[i];
    }
    if (any)
        bench_note(bench, "--filter leaves out a baseline, which runs all the same, since --fail-on needs it");
}

// A benchmark stays whole, and so with its baseline. But where builds are compared, each entry has its own.
static void mark_shard(const struct pfl_suite *suite, size_t shard, size_t shards, bool compares_builds, bool *picked)
{
    size_t benchmarks = 0, seen = 0;
    for (size_t i = 0; i < suite->entries.count; i++)
        benchmarks += starts_benchmark(suite, i);
    for (size_t i = 0; i < suite->entries.count; i++) {
        seen += starts_benchmark(suite, i);
        picked[i] = (benchmarks >= shards || !compares_builds
                         ? (seen - 1) % shards
                         : i * MIN(shards, suite->entries.count) / suite->entries.count) == shard - 1;
    }
}

pfl_error *bench_select(struct pfl_bench *bench, size_t build_count)
{
    const struct pfl_bench_options *options = &bench->options;
    struct pfl_suite *suite = &bench->suite;
    SCOPED_FREE bool *picked = NULL;
    TRY(ALLOCATE(picked, suite->entries.count));
    for (const char *const *filter = options->filters; filter && *filter; filter++)
        TRY(apply_filter(suite, *filter, picked));
    if (options->keep_baselines && build_count == 1)
        mark_baselines(bench, picked);
    if (options->filters && *options->filters)
        keep(suite, picked);
    if (!options->shards)
        return NULL;
    if (!options->shard || options->shard > options->shards)
        return pfl_usage("shards count from 1", "there is no shard %u/%u", options->shard, options->shards);
    mark_shard(suite, options->shard, options->shards, build_count > 1, picked);
    keep(suite, picked);
    if (!suite->entries.count)
        bench_note(bench, "shard %u/%u is empty: the shards before it have all the benchmarks", options->shard,
                   options->shards);
    return NULL;
}
