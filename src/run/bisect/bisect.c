// A bisection from start to end: the checks, the search, the profiles and the table.
#include "run/bisect/bisect.h"

#include <math.h>

static pfl_error *check_options(const struct pfl_bench_options *options)
{
    if ((options->revisions && *options->revisions) || (options->builds && *options->builds) || options->shards)
        return pfl_usage("it chooses the revisions itself", "bisect takes no --rev, --build or --shard");
    TRY(bench_check_save(options));
    pfl_error *error = options->explain ? pfl_check_program("perf") : NULL;
    return error ? pfl_error_with_hint(error, "--explain needs perf; docs/recording.md says how to get it") : NULL;
}

// Finds the mistakes in the commands before anything is built.
static pfl_error *plan(struct pfl_bench *bench)
{
    enum { FEWEST_ROUNDS = 10 };
    bench->fraction = -1;
    bench->options.keep_baselines = false;
    TRY(bench_create_suite(bench));
    TRY(bench_plan(bench));
    const struct pfl_pace *pace = &bench->suite.pace;
    if ((pace->rounds && pace->rounds < FEWEST_ROUNDS) || (pace->max_rounds && pace->max_rounds < FEWEST_ROUNDS))
        return pfl_usage("allow 10 rounds or more", "bisect can be sure of nothing with so few rounds");
    return pfl_repository_open(&bench->options, &bench->suite, &bench->repository);
}

static pfl_error *search_and_explain(struct pfl_bisect *bisect)
{
    TRY(bisect_search(bisect));
    bisect->from = bisect->to = 0;
    for (size_t i = 0; bisect->plan.options.explain && i < bisect->commits.count; i++)
        if (bisect->commits.at[i].culprit)
            TRY(bisect_explain(bisect, i));
    return NULL;
}

static pfl_error *list_bisection(struct pfl_bisect *bisect)
{
    struct pfl_bisect_series series =
        bisect->followed == PFL_NONE ? (struct pfl_bisect_series){0} : bisect->series.at[bisect->followed];
    for (size_t i = 0; i < bisect->commits.count; i++) {
        const struct pfl_bisect_commit *commit = bisect->commits.at + i;
        struct pfl_judgement found = commit->judgement;
        bool is_judged = found.rounds && !commit->error;
        if (!is_judged)
            found = (struct pfl_judgement){.change = NAN, .low = NAN, .high = NAN};
        if (commit->tried)
            TRY(bisection_add(
                bisect->tables.of[TABLE_bisection],
                (struct bisection_row){pfl_cstr(commit->hash), pfl_cstr(commit->subject), found.change, found.low,
                                       found.high, pfl_cstr(pfl_verdict_name(found.verdict)), commit->culprit,
                                       pfl_cstr(is_judged ? bisect->commits.at[commit->baseline].hash : NULL),
                                       is_judged ? (int64_t)found.rounds : PFL_NULL_I64, commit->suspect,
                                       pfl_cstr(commit->error), pfl_cstr(series.name), pfl_cstr(series.metric.name)}));
    }
    return NULL;
}

pfl_error *pfl_bisect_run(struct pfl_bisect *bisect, const char *good, const char *bad)
{
    bisect->followed = PFL_NONE;
    pfl_dict_init(&bisect->series_names);
    TRY(pfl_table_set_init(&bisect->tables, PFL_NONE, NULL));
    TRY(check_options(&bisect->plan.options));
    TRY(plan(&bisect->plan));
    TRY(bisect_list_commits(bisect, good, bad));
    TRY(bisect_open_journal(bisect));
    bisect->time_limit = bench_time_limit(&bisect->plan);
    pfl_error *error = search_and_explain(bisect);
    if (error && error->code != PFL_CANCELLED)
        return error;
    bisect->stopped = error != NULL;
    pfl_error_free(error);
    return list_bisection(bisect);
}

void pfl_bisect_free(struct pfl_bisect *bisect)
{
    for (size_t i = 0; i < bisect->commits.count; i++)
        pfl_revision_release(&bisect->commits.at[i].revision);
    free(bisect->commits.at);
    free(bisect->series.at);
    free(bisect->rounds.at);
    free(bisect->values.at);
    pfl_map_free(&bisect->value_index);
    pfl_dict_free(&bisect->series_names);
    pfl_results_writer_close(&bisect->writer);
    pfl_table_set_free(&bisect->tables);
    pfl_bench_free(&bisect->plan);
}
