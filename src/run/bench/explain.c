// --explain: further rounds under a profiler, of which only each function's part of the wall or CPU time is kept.
#include "engine/study.h"
#include "run/bench/bench.h"
#include "run/record/switches.h"
#include "subjects/profile/parallel_runs.h"

/** Enough to find a function that holds 15% of the time and became a quarter slower. */
enum { PROFILED_ROUNDS = 20 };

static pfl_error *write_profile(struct pfl_bench_run *run, unsigned round, const struct pfl_batch *profile)
{
    SCOPED_VEC VEC(struct pfl_written_cost) costs = {0};
    for (size_t i = 0; i < profile->rows; i++) {
        struct profile_row row = profile_get(profile, i);
        if (row.self > 0 && pfl_str_starts(row.metric, BENCH_EVENT))
            TRY(VEC_PUSH(&costs, (struct pfl_written_cost){row.name, row.module, row.self}));
    }
    return pfl_results_write_profile(&run->bench->writer, &run->cell->names, round, BENCH_EVENT, costs.at, costs.count);
}

static pfl_error *write_wall_time(struct pfl_bench_run *run, unsigned round, const struct pfl_batch *wall_time)
{
    SCOPED_VEC VEC(struct pfl_written_cost) costs = {0};
    for (size_t i = 0; i < wall_time->rows; i++) {
        struct wall_time_row row = wall_time_get(wall_time, i);
        TRY(VEC_PUSH(&costs, (struct pfl_written_cost){pfl_wall_time_cost(row).name, row.module, row.duration}));
    }
    return pfl_results_write_profile(&run->bench->writer, &run->cell->names, round, "wall", costs.at, costs.count);
}

// What the program reports itself, such as a latency or a rate, is taken to follow the wall time.
static bool gates_on_wall_time(const struct pfl_bench_cell *cell)
{
    const char *gate = cell->names.gate;
    for (size_t i = 0; i < PFL_COUNTER_COUNT; i++)
        if (strcmp(gate, pfl_counter_names[i]) == 0)
            return false;
    return strcmp(gate, "cpu") != 0 && strcmp(gate, "rss") != 0;
}

static bool on_progress(void *user, const char *activity, const char *path, double fraction)
{
    struct pfl_bench *bench = user;
    pfl_error_free(bench_check(bench));
    return !bench->interrupted;
}

// A profile here has short stacks and is one of many, and the page itself tells of code without names.
static pfl_error *tell_warnings(const struct pfl_bench_run *run, const struct pfl_batch *findings,
                                struct pfl_dict *told)
{
    static const char *const expected[] = {"truncated_stacks", "unfinished_stacks", "no_samples", "no_symbols",
                                           "unknown_code"};
    for (size_t i = 0; i < findings->rows; i++) {
        struct findings_row row = findings_get(findings, i);
        bool is_news = pfl_str_is(row.severity, "warning");
        for (size_t j = 0; j < COUNT_OF(expected); j++)
            is_news &= !pfl_str_is(row.rule, expected[j]);
        pfl_name known = told->count, key;
        TRY(pfl_internf(told, &key, "%s\n%.*s %d", run->cell->label, STR_ARGS(row.rule), is_news));
        if (is_news && told->count != known)
            bench_warn(run->bench, false,
                       pfl_fail(PFL_PARTIAL, NULL, NULL, "%s: under the profiler: %.*s", run->cell->label,
                                STR_ARGS(row.message)));
    }
    return NULL;
}

static pfl_error *read_recording(struct pfl_bench_run *run, unsigned round, struct pfl_dict *told)
{
    struct pfl_open_options options = *run->bench->options.open;
    options.warn = NULL;
    options.progress = on_progress;
    options.user = run->bench;
    options.threads = 1; // The caller's callbacks run on its own thread.
    SCOPED_BUFFER(path);
    pfl_trace *trace;
    TRY(pfl_trace_create((const char *[]){bench_recording_path(run->bench, &path), NULL}, &options, &trace));
    struct pfl_job job = pfl_job_begin(&trace->caller);
    struct pfl_combined combining = {0};
    struct pfl_answers answers = {0};
    struct pfl_questions questions = {PFL_TABLE_BITS(&TABLE_profile), .checks_quality = true};
    if (gates_on_wall_time(run->cell))
        pfl_tables_add(&questions.tables, TABLE_wall_time);
    pfl_error *error = pfl_study_sources(trace, &job, &questions, 0, 1, false, &combining, &answers);
    if (!error)
        error = answers.sources[0].of[TABLE_wall_time]->rows
                    ? write_wall_time(run, round, answers.sources[0].of[TABLE_wall_time])
                    : write_profile(run, round, answers.sources[0].of[TABLE_profile]);
    if (!error)
        error = tell_warnings(run, answers.sources[0].of[TABLE_findings], told);
    pfl_answers_free(&answers);
    pfl_combined_free(&combining);
    pfl_trace_release(trace);
    return error;
}

// The timed runs stand whatever happens here, so a failure ends only the cell's profiles.
static pfl_error *profile_cell(struct pfl_bench *bench, struct pfl_bench_cell *cell, unsigned round,
                               struct pfl_dict *told)
{
    SCOPED_RUN(run, bench, cell);
    SCOPED_BUFFER(tail);
    run.profiled = true;
    SCOPED_BUFFER(path);
    struct record_thinning *thinning = NULL;
    pfl_error *error = record_thinning_start(&bench->perf, bench_recording_path(bench, &path), &thinning);
    error = error ? error : bench_run_cell(&run);
    record_thinning_stop(&thinning);
    error = error ? error : read_recording(&run, round, told);
    cell->profiles = error ? UINT32_MAX : round;
    if (!error || (error->code != PFL_PROGRAM_FAILED && !pfl_error_blames_input(error)))
        return error;
    pfl_put_tail(&tail, pfl_buffer_str(&run.stderr_tail));
    bench_warn(bench, true,
               bench_cell_fails(error->hint, "%s: under the profiler: %s: %s", cell->label, error->message,
                                pfl_buffer_cstr(&tail)));
    pfl_error_free(error);
    return NULL;
}

static bool choose_cells(struct pfl_bench *bench, unsigned round)
{
    bool any = false;
    FOR_EACH_CELL (bench, cell) {
        bool is_paired = bench_is_comparable(cell);
        cell->wanted = (is_paired || (!bench->judging.comparisons && !cell->failed)) && cell->profiles < round;
        if (is_paired)
            cell->baseline->wanted = cell->baseline->profiles < round;
        any |= cell->wanted || (is_paired && cell->baseline->wanted);
    }
    return any;
}

pfl_error *bench_explain(struct pfl_bench *bench)
{
    const struct pfl_pace *pace = &bench->suite.pace;
    unsigned rounds = pace->rounds ? pace->rounds : PROFILED_ROUNDS;
    rounds = MIN(MIN(rounds, 2 * PROFILED_ROUNDS), pace->max_rounds ? pace->max_rounds : rounds);
    SCOPED(pfl_dict_free) struct pfl_dict told;
    pfl_dict_init(&told);
    int64_t time_limit = bench_time_limit(bench);
    for (unsigned round = 1; round <= rounds && pfl_now() < time_limit; round++) {
        if (!choose_cells(bench, round))
            continue;
        SCOPED_FREE struct pfl_bench_cell **cells = NULL;
        TRY(bench_shuffle(bench, &cells));
        bench->fraction = (double)(round - 1) / rounds;
        for (size_t i = 0; cells[i]; i++) {
            pfl_buffer_set(&bench->activity, "profile %u of %u: %s", round, rounds, cells[i]->label);
            TRY(profile_cell(bench, cells[i], round, &told));
        }
    }
    return NULL;
}
