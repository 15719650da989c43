// One run of a cell: prepare, the server and its steps, the measured part, and conclude.
#include "run/bench/harness.h"

void bench_run_free(struct pfl_bench_run *run)
{
    bench_remove_results(run);
    for (size_t i = 0; i < run->reports.count; i++)
        free(run->reports.at[i].values.at);
    free(run->reports.at);
    free(run->values.at);
    free(run->programs.at);
    pfl_words_free(&run->fingerprints);
    pfl_words_free(&run->collected);
    pfl_buffer_free(&run->stderr_tail);
}

static void start_clock(struct pfl_bench_run *run)
{
    int64_t timeout = run->scope.entry.benchmark->timeout;
    run->deadline = timeout ? pfl_now() + timeout : BENCH_NEVER;
}

pfl_error *bench_run_hook(struct pfl_bench_run *run, enum pfl_hook hook)
{
    static const char *const names[] = {"the setup command", "the prepare command", "the conclude command",
                                        "the cleanup command"};
    const struct pfl_yaml *node = run->scope.entry.benchmark->hooks[hook];
    if (!node)
        return NULL;
    bool is_per_run = hook == PFL_PREPARE || hook == PFL_CONCLUDE;
    struct pfl_keeper *keeper = &run->bench->keepers[is_per_run ? PFL_AROUND_RUN : PFL_AROUND_ALL];
    SCOPED_COMMAND(command);
    struct pfl_scope scope = run->cell->scope;
    scope.results = run->scope.results;
    TRY(bench_make_command(run->bench, scope, node, &command));
    if (is_per_run)
        start_clock(run);
    // What one of them starts in the background may be what its partner stops.
    TRY(pfl_keeper_start(keeper, &command, hook == PFL_CONCLUDE ? 0 : PFL_SPARE_CHILDREN));
    return bench_await(run, keeper, names[hook]);
}

static pfl_error *add_usage(struct pfl_bench_run *run, const struct pfl_ending *ending, int64_t wall)
{
    TRY(VEC_PUSH(&run->values, (struct pfl_written_value){"wall", (double)wall}));
    TRY(VEC_PUSH(&run->values, (struct pfl_written_value){"cpu", (double)ending->cpu}));
    if (ending->rss >= 0)
        TRY(VEC_PUSH(&run->values, (struct pfl_written_value){"rss", (double)ending->rss}));
    for (size_t i = 0; i < PFL_COUNTER_COUNT; i++)
        if (ending->counters[i] >= 0)
            TRY(VEC_PUSH(&run->values, (struct pfl_written_value){pfl_counter_names[i], (double)ending->counters[i]}));
    return NULL;
}

static pfl_error *run_command(struct pfl_bench_run *run)
{
    const struct pfl_benchmark *benchmark = run->scope.entry.benchmark;
    struct pfl_keeper *keeper = &run->bench->keepers[PFL_MEASURED];
    SCOPED_COMMAND(fresh);
    bool is_constant = !benchmark->command->line && !run->cell->harness.has_path && !run->profiled;
    struct pfl_command *command = is_constant ? &run->cell->command : &fresh;
    if (!command->words.list.count)
        TRY(bench_make_command(run->bench, run->scope, benchmark->command, command));
    if (run->profiled && !run->serving)
        TRY(bench_wrap_in_profiler(run, command));
    bool is_read = benchmark->metrics.count || (benchmark->expect && !benchmark->collect.request.line);
    TRY(pfl_keeper_start(keeper, command,
                         (is_read || bench_reads_stdout(run) ? PFL_KEEP_OUTPUT : 0) | PFL_AWAIT_CHILDREN));
    TRY(bench_await(run, keeper, NULL));
    run->left_running = *keeper->ending.left_running ? keeper->ending.left_running : NULL;
    TRY(add_usage(run, &keeper->ending, keeper->ending.wall));
    TRY(bench_read_reports(run));
    return is_read ? bench_blame(run, keeper, bench_take_output(run)) : NULL;
}

static pfl_error *talk_to_server(struct pfl_bench_run *run, int64_t *wall)
{
    TRY(bench_start_server(run));
    TRY(bench_run_steps(run));
    if (run->profiled)
        TRY(bench_attach_profiler(run));
    start_clock(run);
    int64_t started = pfl_now();
    TRY(bench_send(run));
    if (run->scope.entry.benchmark->command)
        TRY(run_command(run));
    TRY(bench_collect(run));
    *wall = pfl_now() - started;
    if (run->profiled)
        TRY(bench_detach_profiler(run));
    return bench_take_replies(run);
}

static pfl_error *run_with_server(struct pfl_bench_run *run)
{
    struct pfl_keeper *server = &run->bench->keepers[PFL_SERVER];
    int64_t wall = 0;
    run->deadline = BENCH_NEVER; // Getting ready and the steps have limits of their own.
    pfl_error *error = talk_to_server(run, &wall);
    if (!run->serving)
        return error;
    error = pfl_first_error(error, pfl_keeper_wait(server, 0));
    if (!error && !server->busy && !bench_succeeded(server))
        error = bench_ending_error(run, server, "the server", "");
    if (error)
        pfl_keeper_close(&run->bench->keepers[PFL_PROFILER]);
    TRY(bench_blame(run, server, pfl_first_error(error, bench_end(server))));
    return run->scope.entry.benchmark->command ? NULL : add_usage(run, &server->ending, wall);
}

static pfl_error *inspect(struct pfl_bench_run *run)
{
    TRY(bench_find_programs(run));
    return bench_fingerprint_programs(run);
}

static pfl_error *measure(struct pfl_bench_run *run)
{
    if (run->takes_fingerprints)
        TRY(bench_find_programs(run));
    start_clock(run);
    TRY(run->scope.entry.benchmark->server.command ? run_with_server(run) : run_command(run));
    return bench_fingerprint_programs(run);
}

static pfl_error *between_hooks(struct pfl_bench_run *run, pfl_error *(*work)(struct pfl_bench_run *run))
{
    struct pfl_bench *bench = run->bench;
    const struct pfl_benchmark *benchmark = run->scope.entry.benchmark;
    TRY(bench_check(bench));
    run->scope.files = &run->cell->files;
    TRY(bench_make_results_path(run));
    pfl_error *error = bench_run_hook(run, PFL_PREPARE);
    error = error ? error : work(run);
    bench->cleaning = true;
    error = pfl_first_error(error, bench_run_hook(run, PFL_CONCLUDE));
    bench->cleaning = false;
    if (benchmark->hooks[PFL_PREPARE] && !benchmark->hooks[PFL_CONCLUDE])
        pfl_keeper_stop(&bench->keepers[PFL_AROUND_RUN], PFL_TIME_TO_OBEY);
    return error;
}

pfl_error *bench_run_cell(struct pfl_bench_run *run)
{
    return between_hooks(run, measure);
}

pfl_error *bench_inspect_cell(struct pfl_bench_run *run)
{
    return run->scope.entry.benchmark->hooks[PFL_PREPARE] ? between_hooks(run, inspect) : inspect(run);
}
