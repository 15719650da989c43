// A benchmark from start to end: planning, setting up, the rounds, the profiles and cleaning up.
#include "run/bench/harness.h"

static bool is_same(const char *key, const char *other)
{
    return key && other && strcmp(key, other) == 0;
}

static pfl_error *run_setup(struct pfl_bench *bench, struct pfl_bench_cell *cell)
{
    SCOPED_RUN(run, bench, cell);
    pfl_error *failure = bench_run_hook(&run, PFL_SETUP), *error = NULL;
    FOR_EACH_CELL (bench, other) {
        if (other != cell && (other->failed || !is_same(cell->setup_key, other->setup_key)))
            continue;
        other->set_up = true;
        run.cell = other;
        if (failure && !error)
            error = bench_record(&run, 0, 0, pfl_error_copy(failure));
    }
    pfl_error_free(failure);
    return error;
}

static pfl_error *set_up(struct pfl_bench *bench)
{
    FOR_EACH_CELL (bench, cell) {
        if (cell->failed)
            continue;
        pfl_buffer_set(&bench->activity, "setting up %s", cell->label);
        if (!cell->set_up)
            TRY(run_setup(bench, cell));
        if (cell->failed)
            continue;
        SCOPED_RUN(run, bench, cell);
        pfl_error *failure = bench_find_files(cell);
        if (!failure && !cell->scope.entry.benchmark->server.command) // A fresh server needs them for each run.
            failure = bench_run_steps(&run);
        if (failure)
            TRY(bench_record(&run, 0, 0, failure));
    }
    return NULL;
}

static void clean_up(struct pfl_bench *bench)
{
    bench->cleaning = true;
    FOR_EACH_CELL (bench, cell) {
        if (!cell->set_up || !cell->cleanup_key)
            continue;
        pfl_buffer_set(&bench->activity, "cleaning up %s", cell->label);
        SCOPED_RUN(run, bench, cell);
        pfl_error *failure = bench_run_hook(&run, PFL_CLEANUP);
        if (failure) {
            SCOPED_BUFFER(tail);
            pfl_put_tail(&tail, pfl_buffer_str(&run.stderr_tail));
            bench_warn(
                bench, true,
                bench_cell_fails(failure->hint, "%s: %s: %s", cell->label, failure->message, pfl_buffer_cstr(&tail)));
        }
        pfl_error_free(failure);
        FOR_EACH_CELL (bench, other)
            other->set_up &= !is_same(cell->cleanup_key, other->cleanup_key);
    }
}

// They are forked before anything is loaded, since what they hold is the least peak memory that a run can have.
static pfl_error *open_keepers(struct pfl_bench *bench)
{
    bench->counters = pfl_counters_available();
    TRY(pfl_keeper_open(&bench->keepers[PFL_MEASURED], bench->counters));
    return bench->options.suite ? pfl_keeper_open(&bench->keepers[PFL_SERVER], bench->counters) : NULL;
}

static pfl_error *measure(struct pfl_bench *bench)
{
    TRY(set_up(bench));
    TRY(bench_check_programs(bench)); // Setting up may have built them.
    TRY(bench_check_checkouts(bench));
    TRY(bench_run_rounds(bench));
    return bench->options.explain ? bench_explain(bench) : NULL;
}

static bool goes_on(void *bench, const char *activity, const char *path, double fraction)
{
    pfl_error *interruption = bench_check(bench);
    bool interrupted = interruption != NULL;
    pfl_error_free(interruption);
    return !interrupted;
}

// It may come through a pipe, and keep us waiting.
pfl_error *bench_create_suite(struct pfl_bench *bench)
{
    struct pfl_caller caller = {.progress = goes_on, .user = bench, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job job = pfl_job_begin(&caller);
    return pfl_suite_create(&bench->options, &job, &bench->suite);
}

pfl_error *pfl_bench_run(struct pfl_bench *bench)
{
    bench->fraction = -1;
    TRY(open_keepers(bench));
    TRY(bench_create_suite(bench));
    TRY(bench_find_revisions(bench));
    TRY(bench_plan(bench));
    if (!bench->cells.count)
        bench->options.save = NULL; // A file without runs would only trouble whoever reads the shards' files.
    if (bench->options.explain && bench->cells.count)
        TRY(bench_set_up_profiler(bench));
    TRY(bench_build_revisions(bench));
    TRY(bench_open_journal(bench));
    pfl_error *error = measure(bench);
    clean_up(bench);
    if (error && error->code != PFL_CANCELLED)
        return error;
    bool interrupted = error != NULL;
    pfl_error_free(error);
    if (interrupted)
        TRY(pfl_results_write_interruption(&bench->writer));
    return pfl_results_write_end(&bench->writer);
}

void pfl_bench_free(struct pfl_bench *bench)
{
    for (size_t i = 0; i < PFL_ROLE_COUNT; i++)
        pfl_keeper_close(&bench->keepers[i]);
    for (size_t i = 0; i < BENCH_MOST_JOBS; i++)
        pfl_keeper_close(&bench->workers[i]);
    FOR_EACH_CELL (bench, cell) {
        pfl_command_free(&cell->command);
        pfl_words_free(&cell->files);
        pfl_words_free(&cell->saved_programs);
        free(cell->figures.at);
        bench_free_parts(cell);
    }
    for (size_t i = 0; i < bench->patterns.count; i++)
        regfree(bench->patterns.at[i].compiled);
    bench_free_revisions(bench);
    pfl_http_destroy(bench->http);
    pfl_words_free(&bench->perf);
    pfl_input_close(&bench->recording);
    pfl_results_writer_close(&bench->writer);
    pfl_buffer_free(&bench->activity);
    pfl_suite_free(&bench->suite);
    pfl_buffer_free(&bench->torn_line);
    free(bench->fingerprinted.at);
    free(bench->cells.at);
    pfl_words_free(&bench->machine);
    free(bench->measures.at);
    free(bench->patterns.at);
}
