// Reads the results that one run of a harness has written to {results} or printed.
#include "run/bench/harness.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

#include "engine/detect.h"
#include "subjects/results/side.h"

enum { MOST_UNKNOWN_OUTPUT = 64 << 20, OPEN_FOLDERS = 16 };

#define OR_TIME_IT "--gate wall times the command instead"

static pfl_error *describe_with(struct pfl_scope scope, const char *results, struct pfl_buffer *out)
{
    SCOPED_COMMAND(command);
    SCOPED_WORDS(files);
    scope.results = results;
    scope.unique = "UNIQUE";
    scope.port = scope.entry.benchmark->server.command ? "PORT" : NULL;
    scope.files = &files;
    TRY(pfl_command_create(&scope, scope.entry.benchmark->command, &command));
    pfl_command_describe(&command, out);
    return pfl_buffer_check(out);
}

pfl_error *bench_plan_harness(struct pfl_bench_cell *cell)
{
    const struct pfl_benchmark *benchmark = cell->scope.entry.benchmark;
    struct pfl_bench_harness *harness = &cell->harness;
    cell->scope.results = BENCH_NO_RESULTS;
    if (!benchmark->command)
        return NULL;
    SCOPED_BUFFER(one); // The placeholder may come by way of a variable, or be in the environment.
    SCOPED_BUFFER(other);
    TRY(describe_with(cell->scope, "one", &one));
    TRY(describe_with(cell->scope, "other", &other));
    harness->has_path = one.size != other.size;
    struct pfl_str gate = pfl_criteria_of(benchmark->gate, 0).metric;
    if (benchmark->metrics.count || pfl_measures_replies(benchmark) || pfl_str_is(gate, "wall"))
        return NULL;
    bool is_go_unit = gate.size && memchr(gate.at, '/', gate.size);
    if (harness->has_path)
        harness->channel = PFL_IN_FILES;
    else if ((!gate.at || is_go_unit) && !benchmark->expect && !benchmark->server.command)
        harness->channel = PFL_ON_STDOUT;
    harness->gate = harness->channel ? benchmark->gate : NULL;
    return NULL;
}

pfl_error *bench_make_results_path(struct pfl_bench_run *run)
{
    if (!run->cell->harness.has_path)
        return NULL;
    SCOPED_FREE char *temporary = realpath(pfl_temporary_folder(), NULL); // The command may run in another folder.
    if (!temporary)
        return pfl_write_error(pfl_temporary_folder(), errno);
    SCOPED_BUFFER(folder);
    pfl_buffer_set(&folder, "%s/perfloom-XXXXXX", temporary);
    TRY(pfl_buffer_check(&folder));
    if (!mkdtemp(folder.at))
        return pfl_write_error(pfl_temporary_folder(), errno);
    run->results_folder = TAKE(folder.at);
    run->scope.results = pfl_buffer_set(&run->results_path, "%s/results", run->results_folder);
    return pfl_buffer_check(&run->results_path);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    remove(path);
    return 0;
}

void bench_remove_results(struct pfl_bench_run *run)
{
    if (run->results_folder && rmdir(run->results_folder) != 0)
        nftw(run->results_folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    free(TAKE(run->results_folder));
    pfl_buffer_free(&run->results_path);
}

static bool is_undecided(const struct pfl_bench_cell *cell)
{
    return cell->harness.channel == PFL_ON_STDOUT && !cell->harness.parts.count && !cell->harness.gate;
}

bool bench_limit_output(struct pfl_bench_run *run, struct pfl_keeper *keeper)
{
    if (keeper != &run->bench->keepers[PFL_MEASURED] || !is_undecided(run->cell))
        return false;
    if (pfl_keeper_output_size(keeper) > MOST_UNKNOWN_OUTPUT && ftruncate(keeper->output.fd, 0) == 0)
        run->printed_too_much = true;
    return true;
}

static bool on_progress(void *user, const char *activity, const char *path, double fraction)
{
    struct pfl_bench *bench = user;
    pfl_error_free(bench_check(bench));
    return !bench->interrupted;
}

// Each run would repeat what the first has said.
static void on_warning(void *user, bool failed, const char *message, const char *hint)
{
    struct pfl_bench *bench = user;
    if (bench->reading && !bench->reading->harness.parts.count)
        bench_warn(bench, false, pfl_fail(PFL_PARTIAL, NULL, hint, "%s: %s", bench->reading->label, message));
}

static pfl_error *read_results(struct pfl_bench_run *run, const char *path, const char *format)
{
    struct pfl_open_options options = *run->bench->options.open;
    options.input_format = format;
    options.warn = on_warning;
    options.progress = on_progress;
    options.user = run->bench;
    options.threads = 1; // The caller's callbacks run on its own thread.
    run->bench->reading = run->cell;
    pfl_trace *trace;
    TRY(pfl_trace_create((const char *[]){path, NULL}, &options, &trace));
    struct pfl_job job = pfl_job_begin(&trace->caller);
    struct pfl_side side = {0};
    pfl_result_set_init(&side.set, pfl_criteria_of(run->cell->harness.gate, 0));
    pfl_error *error = pfl_side_study(&side, trace, &job, true);
    error = error ? error : bench_add_reports(run, &side.set);
    pfl_side_free(&side);
    pfl_trace_release(trace);
    return error;
}

// Results that cannot be read fail only their cell. Their temporary path would tell the user nothing.
static pfl_error *blame_results(pfl_error *error, const char *path, const char *what, const char *hint)
{
    if (!error || error->code == PFL_PROGRAM_FAILED || !pfl_error_blames_input(error))
        return error;
    const char *message = error->message;
    if (pfl_str_starts(pfl_cstr(message), path))
        message += strlen(path) + strspn(message + strlen(path), ":/ ");
    return pfl_first_error(bench_cell_fails(hint ? hint : error->hint, "%s cannot be read: %s", what, message), error);
}

static pfl_error *read_files(struct pfl_bench_run *run)
{
    if (rmdir(run->results_folder) == 0)
        return bench_cell_fails("check that it runs benchmarks, and writes their results there",
                                "wrote nothing to {results}");
    // The command may have added to the name, as in {results}.json.
    const char *path = access(run->scope.results, F_OK) == 0 ? run->scope.results : run->results_folder;
    return blame_results(read_results(run, path, NULL), path, "{results}", NULL);
}

static pfl_error *read_stdout(struct pfl_bench_run *run, struct pfl_keeper *keeper)
{
    struct pfl_caller caller = {.progress = on_progress, .user = run->bench, .lock = PTHREAD_MUTEX_INITIALIZER};
    struct pfl_job job = pfl_job_begin(&caller);
    const struct pfl_reader *reader = NULL;
    bool is_first = is_undecided(run->cell);
    if (!run->printed_too_much && pfl_keeper_output_size(keeper))
        TRY(pfl_detect_printed_results(&keeper->output, &job, &reader));
    if (!reader && !is_first)
        return bench_cell_fails(OR_TIME_IT, "printed no results of benchmarks");
    SCOPED_BUFFER(path);
    pfl_buffer_set(&path, "/proc/self/fd/%d", keeper->output.fd);
    TRY(pfl_buffer_check(&path));
    pfl_error *error = reader ? read_results(run, path.at, reader->name) : NULL;
    if (reader && !(is_first && error && error->code == PFL_EMPTY))
        return blame_results(error, path.at, "the results on its stdout",
                             "have it write them to {results}; " OR_TIME_IT);
    pfl_error_free(error);
    run->cell->harness.channel = PFL_NO_HARNESS;
    return NULL;
}

pfl_error *bench_read_reports(struct pfl_bench_run *run)
{
    struct pfl_keeper *keeper = &run->bench->keepers[PFL_MEASURED];
    if (run->profiled || !run->cell->harness.channel)
        return NULL;
    TRY(bench_blame(run, keeper, bench_reads_stdout(run) ? read_stdout(run, keeper) : read_files(run)));
    if (run->reports.count)
        run->left_running = NULL; // A harness times its own work, whatever daemon its build tool leaves.
    return NULL;
}
