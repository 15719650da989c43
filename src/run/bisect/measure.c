// Gets a trial its rounds: from the file that is resumed, or by running `bench` on the builds of its commits.
#include <math.h>

#include "run/bisect/bisect.h"

enum { PROFILED_ROUNDS = 20 };

/** One run of `bench`. Its cells take turns through the commits. */
struct batch {
    struct pfl_bisect *bisect;
    struct pfl_commit_set commits;
    struct pfl_bench *bench;
    struct pfl_words builds;
    const char *filters[2];
    struct pfl_buffer activity, failure;
};

static void free_batch(struct batch *batch)
{
    if (batch->bench)
        pfl_bench_free(batch->bench);
    free(batch->bench);
    for (size_t i = 0; i < batch->commits.count; i++)
        pfl_revision_release(&batch->bisect->commits.at[batch->commits.of[i]].revision);
    pfl_words_free(&batch->builds);
    pfl_buffer_free(&batch->activity);
    pfl_buffer_free(&batch->failure);
}

// A commit that fails is stepped round, so that is no failure of the search.
static void on_warning(void *user, bool failed, const char *message, const char *hint)
{
    struct batch *batch = user;
    const struct pfl_bench_options *options = &batch->bisect->plan.options;
    if (failed)
        pfl_buffer_set(&batch->failure, "%s", message);
    if (options->warn && (!batch->bisect->rounds.count ? !failed : batch->bench->options.explain))
        options->warn(options->user, false, message, hint);
}

static bool on_progress(void *user, const char *activity, double fraction)
{
    struct batch *batch = user;
    const struct pfl_bench_options *options = &batch->bisect->plan.options;
    size_t left = batch->commits.of[batch->commits.count - 1] - batch->commits.of[0];
    pfl_buffer_set(&batch->activity, "%zu commit%s left, %s", left, left == 1 ? "" : "s", activity);
    return !options->progress || options->progress(options->user, pfl_buffer_cstr(&batch->activity), fraction);
}

// Only a commit in the middle can be done without. Consumes `failure`.
static pfl_error *give_up_on(struct batch *batch, size_t slot, pfl_error *failure)
{
    if (failure->code != PFL_PROGRAM_FAILED || slot == 0 || slot + 1 == batch->commits.count)
        return failure;
    struct pfl_bench *plan = &batch->bisect->plan;
    struct pfl_bisect_commit *commit = batch->bisect->commits.at + batch->commits.of[slot];
    bench_note(plan, "stepping round %s, which cannot be built or measured", commit->short_hash);
    pfl_error *error = pfl_heap_copy(&plan->suite.heap, pfl_cstr(failure->message), &commit->error);
    pfl_error_free(failure);
    return error;
}

static pfl_error *build(struct batch *batch, size_t slot)
{
    struct pfl_repository *repository = &batch->bisect->plan.repository;
    struct pfl_bisect_commit *commit = batch->bisect->commits.at + batch->commits.of[slot];
    if (!commit->revision.commit)
        TRY(pfl_revision_find(repository, commit->hash, &commit->revision));
    commit->revision.name = commit->short_hash;
    pfl_error *failure = pfl_revision_build(repository, &commit->revision);
    if (failure)
        return give_up_on(batch, slot, failure);
    commit->was_reused |= !commit->was_built && commit->revision.reused;
    commit->was_built = true;
    return NULL;
}

static pfl_error *check_time(struct pfl_bisect *bisect)
{
    bisect->out_of_time = pfl_now() >= bisect->time_limit;
    return bisect->out_of_time ? pfl_fail(PFL_CANCELLED, NULL, NULL, "the time is up") : NULL;
}

// Leaves `bench` NULL if the middle commit does not build.
static pfl_error *run_batch(struct batch *batch, size_t rounds, bool explain)
{
    struct pfl_bisect *bisect = batch->bisect;
    TRY(check_time(bisect));
    TRY(build(batch, 0)); // The ends come first, so that the cache keeps them while it makes room for the middle.
    for (size_t slot = batch->commits.count - 1; slot > 0; slot--)
        TRY(build(batch, slot));
    SCOPED_BUFFER(text);
    for (size_t slot = 0; slot < batch->commits.count; slot++) {
        const struct pfl_bisect_commit *commit = bisect->commits.at + batch->commits.of[slot];
        if (commit->error)
            return NULL;
        pfl_words_add(&batch->builds, pfl_buffer_set(&text, "%s=%s", commit->short_hash, commit->revision.folder));
    }
    TRY(pfl_words_check(&batch->builds));
    TRY(ALLOCATE(batch->bench, 1));
    struct pfl_bench_options *options = &batch->bench->options;
    *options = bisect->plan.options;
    options->builds = batch->builds.list.at;
    batch->filters[0] = bisect->followed == PFL_NONE ? NULL : bisect->series.at[bisect->followed].filter;
    options->filters = batch->filters[0] ? batch->filters : options->filters;
    options->rounds = (unsigned)rounds;
    options->max_rounds = 0;
    options->max_time_ns = bisect->time_limit == BENCH_NEVER ? 0 : MAX(bisect->time_limit - pfl_now(), 1);
    options->explain = explain;
    options->build_command = options->save = NULL;
    options->resume = false;
    options->warn = on_warning;
    options->progress = on_progress;
    options->note = NULL;
    options->collected = NULL;
    options->user = batch;
    batch->bench->varies_environment = true;
    batch->bench->checked_out_from = &bisect->plan.repository;
    return pfl_bench_run(batch->bench);
}

// The series of a cell, or of one of its parts. Its name is the same in every commit.
static pfl_error *series_of(struct batch *batch, const struct pfl_bench_cell *cell,
                            const struct pfl_written_cell *names, size_t *out)
{
    struct pfl_bisect *bisect = batch->bisect;
    const char *benchmark = cell->scope.entry.benchmark->name, *config = cell->scope.entry.config->name;
    bool has_suite = bisect->plan.suite.path != NULL;
    bool is_named = has_suite || names != &cell->names || strcmp(benchmark, "bench") != 0;
    bool shows_config = config && (!is_named || has_suite || bisect->plan.cells.count > 1);
    SCOPED_BUFFER(name);
    pfl_putf(&name, "%s%s%s", is_named ? names->benchmark : "", is_named && shows_config ? ":" : "",
             shows_config ? config : "");
    TRY(pfl_buffer_check(&name));
    TRY(bisect_find_series(bisect, pfl_buffer_str(&name), bench_find_measure(batch->bench, names->gate)->written, out));
    const char **filter = &bisect->series.at[*out].filter;
    if (*filter || !has_suite)
        return NULL;
    return pfl_heap_format(&bisect->plan.suite.heap, filter, "%s:%s", benchmark, config ? config : "");
}

static pfl_error *take_figures(struct batch *batch, const struct pfl_bench_cell *cell,
                               const struct pfl_written_cell *names, const pfl_figures *figures, size_t *rounds)
{
    struct pfl_bisect *bisect = batch->bisect;
    size_t slot = (size_t)(cell - batch->bench->cells.at) % batch->commits.count, series;
    if (!figures->count)
        return NULL;
    TRY(series_of(batch, cell, names, &series));
    for (size_t i = 0; i < figures->count; i++)
        if (!isnan(figures->at[i]))
            TRY(bisect_set_value(bisect, bisect->rounds.count + i, batch->commits.of[slot], series, figures->at[i]));
    if (bisect->followed == PFL_NONE || series == bisect->followed)
        rounds[slot] = MAX(rounds[slot], figures->count);
    return NULL;
}

// Counts in `rounds` how many each commit has of what the search follows.
static pfl_error *take_cells(struct batch *batch, size_t *rounds)
{
    FOR_EACH_CELL (batch->bench, cell) {
        const struct pfl_bench_part *parts = cell->harness.parts.at;
        for (size_t i = 0; i < cell->harness.parts.count; i++)
            TRY(take_figures(batch, cell, &parts[i].names, &parts[i].figures, rounds));
        if (cell->harness.parts.count)
            continue;
        if (cell->left_running)
            pfl_buffer_set(&batch->failure, "%s: it ends before its work does; end the command with `wait`",
                           cell->label);
        else
            TRY(take_figures(batch, cell, &cell->names, &cell->figures, rounds));
    }
    return NULL;
}

static pfl_error *add_rounds(struct pfl_bisect *bisect, struct pfl_trial *trial, size_t wanted)
{
    SCOPED(free_batch) struct batch batch = {bisect, trial->commits};
    TRY(run_batch(&batch, wanted, false));
    if (!batch.bench)
        return NULL;
    size_t rounds[BISECT_MOST_IN_TRIAL] = {0}, first = bisect->rounds.count, least = 0;
    TRY(take_cells(&batch, rounds));
    for (size_t slot = 0; slot < trial->commits.count; slot++)
        least = rounds[slot] < rounds[least] ? slot : least;
    for (size_t i = 0; i < rounds[least]; i++)
        TRY(VEC_PUSH(&bisect->rounds, (struct pfl_bisect_round){trial->commits}));
    TRY(bisect_save_rounds(bisect, first));
    while (bisect->rounds.count < first + wanted) // The numbers of unfinished rounds are taken too.
        TRY(VEC_PUSH(&bisect->rounds, (struct pfl_bisect_round){.used = true}));
    if (batch.bench->interrupted)
        return pfl_fail(PFL_CANCELLED, NULL, NULL, "interrupted");
    if (rounds[least] == wanted)
        return NULL;
    TRY(check_time(bisect));
    return give_up_on(&batch, least,
                      pfl_fail(PFL_PROGRAM_FAILED, NULL, "the command must work at both ends of the search",
                               "'%s' cannot be measured: %s", bisect->commits.at[trial->commits.of[least]].short_hash,
                               batch.failure.size ? pfl_buffer_cstr(&batch.failure) : "it lacks the benchmark"));
}

static pfl_error *take_unused_rounds(struct pfl_bisect *bisect, struct pfl_trial *trial, size_t rounds)
{
    for (uint32_t i = 0; i < bisect->rounds.count && trial->rounds.count < rounds; i++) {
        struct pfl_bisect_round *round = bisect->rounds.at + i;
        if (round->used || memcmp(&round->commits, &trial->commits, sizeof trial->commits) != 0)
            continue;
        round->used = true;
        TRY(VEC_PUSH(&trial->rounds, i));
    }
    return NULL;
}

pfl_error *bisect_measure(struct pfl_bisect *bisect, struct pfl_trial *trial, size_t rounds)
{
    for (size_t slot = 0; slot < trial->commits.count; slot++)
        bisect->commits.at[trial->commits.of[slot]].tried = true;
    TRY(take_unused_rounds(bisect, trial, rounds));
    if (trial->rounds.count < rounds)
        TRY(add_rounds(bisect, trial, rounds - trial->rounds.count));
    return take_unused_rounds(bisect, trial, rounds);
}

// Adds the causes of the cell, if it is the one that measures what the search follows.
static pfl_error *take_causes(struct batch *batch, const struct pfl_bench_cell *cell, const struct pfl_batch *causes)
{
    struct pfl_bisect *bisect = batch->bisect;
    size_t series = PFL_NONE, parts = cell->harness.parts.count;
    for (size_t i = 0; i < MAX(parts, 1) && series != bisect->followed; i++)
        TRY(series_of(batch, cell, parts ? &cell->harness.parts.at[i].names : &cell->names, &series));
    for (size_t i = 0; series == bisect->followed && i < causes->rows; i++) {
        struct causes_row row = causes_get(causes, i);
        if (!pfl_str_is(row.benchmark, cell->names.benchmark) || !pfl_str_is(row.config, cell->names.config))
            continue;
        row.benchmark = pfl_cstr(bisect->series.at[series].name);
        row.config = pfl_cstr(bisect->commits.at[batch->commits.of[1]].hash);
        TRY(causes_add(bisect->tables.of[TABLE_causes], row));
    }
    return NULL;
}

static pfl_error *profile(struct batch *batch)
{
    TRY(run_batch(batch, PROFILED_ROUNDS, true));
    if (!batch->bench || batch->bench->interrupted)
        return pfl_fail(PFL_CANCELLED, NULL, NULL, "interrupted");
    SCOPED_BUFFER(path);
    SCOPED(bisect_file_free) struct pfl_bisect_file file = {0};
    TRY(bisect_read_file(batch->bisect, pfl_buffer_set(&path, "/proc/self/fd/%d", batch->bench->writer.file.fd),
                         PFL_TABLE_BITS(&TABLE_causes), &file));
    FOR_EACH_CELL (batch->bench, cell)
        if (cell->baseline && !cell->failed)
            TRY(take_causes(batch, cell, file.answers.sources[0].of[TABLE_causes]));
    return NULL;
}

pfl_error *bisect_explain(struct pfl_bisect *bisect, size_t commit)
{
    SCOPED(free_batch) struct batch batch = {bisect, {{commit - 1, commit}, 2}};
    pfl_error *error = profile(&batch);
    if (!error || error->code == PFL_CANCELLED || error->code == PFL_NO_MEMORY)
        return error;
    bench_warn(&bisect->plan, true, error); // The commit is known all the same.
    return NULL;
}
