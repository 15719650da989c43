// The state of a benchmark, shared by the files of this folder.
//
// A function that fails as PFL_PROGRAM_FAILED fails only its cell. PFL_CANCELLED ends the rounds and keeps the results.
// Any other error ends everything.
#pragma once

#include <regex.h>
#include <sys/stat.h>

#include "base/dict.h"
#include "base/http.h"
#include "formats/results/writer.h"
#include "run/bench/keeper.h"
#include "run/revisions/revisions.h"
#include "subjects/results/judge.h"

/** How often the caller is asked whether to go on. */
#define BENCH_TICK (50 * PFL_MS)
#define BENCH_NEVER INT64_MAX

enum { BENCH_MOST_JOBS = 64 };

/** Of a gate, by round; NaN for a round that was not run. */
typedef VEC(double) pfl_figures;
typedef VEC(struct pfl_written_cell) pfl_written_cells;

/** A benchmark that a harness reports. */
struct pfl_bench_part {
    struct pfl_written_cell names;
    pfl_figures figures;
    bool failed;
};

/** What one run has reported of a part. */
struct pfl_bench_report {
    size_t part;
    const char *error; /**< NULL if it succeeded. */
    VEC(struct pfl_written_value) values;
};

/** A cell as a harness. It is known to be one once it has parts. */
struct pfl_bench_harness {
    enum { PFL_NO_HARNESS, PFL_IN_FILES, PFL_ON_STDOUT } channel;
    bool has_path;    /**< Its command has {results}, even if that is not read. */
    bool has_failure; /**< In one of its parts. */
    const char *gate; /**< As the user gave it, or NULL. */
    VEC(struct pfl_bench_part) parts;
    struct pfl_dict *texts;
    struct pfl_map index; /**< The parts, by their names and by what they are reported as. */
};

/** A benchmark in one configuration and one build. */
struct pfl_bench_cell {
    struct pfl_written_cell names;
    const char *label; /**< For messages. */
    struct pfl_scope scope;
    struct pfl_bench_cell *baseline; /**< May be NULL. */
    struct pfl_command command;      /**< Kept if it is the same for each run. */
    struct pfl_words files;
    const char *setup_key, *cleanup_key; /**< Cells with equal keys share that command. */

    struct pfl_bench_harness harness;
    pfl_figures figures;
    unsigned profiles;
    int64_t last_duration; /**< With all that surrounds a run. */
    bool failed, settled, wanted, set_up;
    bool resumed;                    /**< The file that is resumed lists it. */
    bool left_running;               /**< One of its runs has left work behind. */
    bool fingerprinted;              /**< The results file names its programs. */
    struct pfl_words saved_programs; /**< Their names and fingerprints in turn, as the file that is resumed has them. */
};

/** Each starts one kind of program, since a keeper ends all of its own together. */
enum pfl_role { PFL_MEASURED, PFL_SERVER, PFL_AROUND_RUN, PFL_AROUND_ALL, PFL_PROFILER, PFL_ROLE_COUNT };

/** A metric, as all cells that have it share it. */
struct pfl_measure {
    struct pfl_written_metric written;
    enum pfl_better better; /**< As the user gave it. */
    bool unit_was_printed;  /**< The user gave none, so it is that of the first value. */
    bool has_values;
};

struct pfl_bench_pattern {
    const char *text;
    regex_t *compiled;
};

/** A program or script that a command names. */
struct pfl_program_file {
    const char *name, *path, *fingerprint;
    struct stat status;
};

typedef VEC(struct pfl_program_file) pfl_program_files;

struct pfl_bench {
    struct pfl_bench_options options;
    struct pfl_suite suite;
    VEC(struct pfl_bench_cell) cells;
    VEC(struct pfl_measure) measures;
    VEC(struct pfl_bench_pattern) patterns;
    struct pfl_judging judging;
    unsigned counters;
    uint64_t seed, random;
    int64_t started_unix_ns;
    struct pfl_words machine; /**< Keys and values in turn. */

    struct pfl_repository repository;
    VEC(struct pfl_revision) revisions;
    struct pfl_words facts; /**< What the results say of the revisions: keys and values in turn. */
    const struct pfl_repository *checked_out_from; /**< Set if the builds are checkouts of revisions. */
    bool varies_environment;

    struct pfl_results_writer writer;
    uint64_t resumed_size;       /**< How much of the file was there before, less `torn_line`. */
    struct pfl_buffer torn_line; /**< What was cut off its end. */
    pfl_program_files fingerprinted;
    struct pfl_keeper keepers[PFL_ROLE_COUNT], workers[BENCH_MOST_JOBS];
    struct pfl_http *http;
    struct pfl_words perf; /**< Its command up to the target, with `explain`. */
    struct pfl_input recording;
    const struct pfl_bench_cell *reading; /**< The harness whose results were read last. */

    struct pfl_buffer activity;
    double fraction;
    bool interrupted, cleaning;
};

/** One run of a cell, with all that surrounds it. */
struct pfl_bench_run {
    struct pfl_bench *bench;
    struct pfl_bench_cell *cell;
    bool profiled, takes_fingerprints;
    struct pfl_scope scope;
    char port[8], unique[24];
    bool serving;
    int64_t deadline;
    VEC(struct pfl_written_value) values;
    struct pfl_words collected;
    struct pfl_buffer stderr_tail; /**< Of the program that failed. */
    const char *left_running;      /**< The names of what the command left behind, or NULL. */
    char *results_folder;          /**< Holds `results_path`, which is {results}. */
    struct pfl_buffer results_path;
    VEC(struct pfl_bench_report) reports;
    bool has_news;         /**< It has reported a part or a metric that the header lacks. */
    bool printed_too_much; /**< To be a harness. */
    pfl_program_files programs;
    struct pfl_words fingerprints; /**< Names of programs and their fingerprints in turn. */
};

#define SCOPED_RUN(name, the_bench, the_cell) \
    SCOPED(bench_run_free)                    \
    struct pfl_bench_run name = {the_bench, the_cell, .scope = (the_cell)->scope, .deadline = BENCH_NEVER}

#define bench_cell_fails(hint, ...) pfl_fail(PFL_PROGRAM_FAILED, NULL, hint, __VA_ARGS__)
#define FOR_EACH_CELL(bench, name)                           \
    for (struct pfl_bench_cell * (name) = (bench)->cells.at; \
         (name) && (name) < (bench)->cells.at + (bench)->cells.count; (name)++)

/** Whether it has a baseline, and the two can still get a verdict. */
static inline bool bench_is_comparable(const struct pfl_bench_cell *cell)
{
    const struct pfl_bench_cell *baseline = cell->baseline;
    return baseline && !cell->failed && !baseline->failed && !cell->left_running && !baseline->left_running;
}

// bench.c

/** `options` must be set, and the rest zeroed. The results are in `writer` afterwards. */
MUST_USE pfl_error *pfl_bench_run(struct pfl_bench *bench);
MUST_USE pfl_error *bench_create_suite(struct pfl_bench *bench);
void pfl_bench_free(struct pfl_bench *bench);

// caller.c

void bench_note(const struct pfl_bench *bench, const char *format, ...) PRINTF(2);
/** Consumes `warning`. */
void bench_warn(const struct pfl_bench *bench, bool failed, pfl_error *warning);
/** Shows progress, and fails as cancelled if the caller wants to stop. */
MUST_USE pfl_error *bench_check(struct pfl_bench *bench);

// plan.c, select.c and metrics.c: what is done before anything runs

MUST_USE pfl_error *bench_plan(struct pfl_bench *bench);
/** Leaves in the suite only the entries that the filters and the shard pick. A shard may get none. */
MUST_USE pfl_error *bench_select(struct pfl_bench *bench, size_t build_count);
/** Lists the cell's metrics, and chooses its gate. */
MUST_USE pfl_error *bench_plan_metrics(struct pfl_bench *bench, struct pfl_bench_cell *cell);
/** NULL if no cell has it. */
struct pfl_measure *bench_find_measure(const struct pfl_bench *bench, const char *name);
/** Gives a unit to a metric that has none. That may change which way is better. */
MUST_USE pfl_error *bench_adopt_unit(struct pfl_bench *bench, struct pfl_measure *measure, struct pfl_str unit);

// revisions.c

/** Starts the key under which the results hold a revision's commit. */
#define BENCH_REVISION_KEY "revision."

MUST_USE pfl_error *bench_find_revisions(struct pfl_bench *bench);
MUST_USE pfl_error *bench_build_revisions(struct pfl_bench *bench);
/** Fails if the results file would be overwritten, which is better known before anything is built. */
MUST_USE pfl_error *bench_check_save(const struct pfl_bench_options *options);
/** Gives the next round's environment another size. That moves the stack, whose place can change a program's speed. */
void bench_vary_environment(struct pfl_bench *bench);
void bench_free_revisions(struct pfl_bench *bench);

// journal.c and resume.c

/** Opens the results file, takes up what it holds, and writes a header. */
MUST_USE pfl_error *bench_open_journal(struct pfl_bench *bench);
MUST_USE pfl_error *bench_write_header(struct pfl_bench *bench);
MUST_USE pfl_error *bench_resume(struct pfl_bench *bench);
/** Fails, and puts the file back as it was, if a program is not the one that its runs measured. */
MUST_USE pfl_error *bench_check_programs(struct pfl_bench *bench);
MUST_USE pfl_error *bench_set_figure(pfl_figures *figures, unsigned round, double figure);
/** Stores a run that ended with `outcome`, which it consumes. Of a warm-up, round 0, it stores only a failure. */
MUST_USE pfl_error *bench_record(struct pfl_bench_run *run, unsigned round, unsigned order, pfl_error *outcome);

// checkouts.c

/** Refuses a command that names a program of the working tree in place of each revision's own. */
MUST_USE pfl_error *bench_check_checkouts(struct pfl_bench *bench);

// fingerprints.c

/** Fills `programs` with those that the cell's command and server name, directly or in a shell script. */
MUST_USE pfl_error *bench_find_programs(struct pfl_bench_run *run);
/** Fills `fingerprints`. A program that has changed since it was found is the run's output, and is left out. */
MUST_USE pfl_error *bench_fingerprint_programs(struct pfl_bench_run *run);

// rounds.c and explain.c

MUST_USE pfl_error *bench_run_rounds(struct pfl_bench *bench);
uint64_t bench_random(struct pfl_bench *bench);
/** The cells that are `wanted`, in a fresh order, up to a NULL. The caller frees the list. */
MUST_USE pfl_error *bench_shuffle(struct pfl_bench *bench, struct pfl_bench_cell ***out);
/** When the rounds that start now must end. */
int64_t bench_time_limit(const struct pfl_bench *bench);

MUST_USE pfl_error *bench_explain(struct pfl_bench *bench);

// profiler.c

#define BENCH_EVENT "cpu-clock"

MUST_USE pfl_error *bench_set_up_profiler(struct pfl_bench *bench);
const char *bench_recording_path(const struct pfl_bench *bench, struct pfl_buffer *out);
/** Makes the command record itself. */
MUST_USE pfl_error *bench_wrap_in_profiler(struct pfl_bench_run *run, struct pfl_command *command);
MUST_USE pfl_error *bench_attach_profiler(struct pfl_bench_run *run);
MUST_USE pfl_error *bench_detach_profiler(struct pfl_bench_run *run);

// run.c and programs.c

MUST_USE pfl_error *bench_run_cell(struct pfl_bench_run *run);
/** Prepares and concludes as for a run, but only takes the fingerprints in between. */
MUST_USE pfl_error *bench_inspect_cell(struct pfl_bench_run *run);
void bench_run_free(struct pfl_bench_run *run);
/** Runs one of the cell's hooks, if it has it. */
MUST_USE pfl_error *bench_run_hook(struct pfl_bench_run *run, enum pfl_hook hook);

/** With a fresh {unique}. */
MUST_USE pfl_error *bench_make_command(struct pfl_bench *bench, struct pfl_scope scope, const struct pfl_yaml *node,
                                       struct pfl_command *out);
/** Fails if the caller wants to stop, or the run's time is up. */
MUST_USE pfl_error *bench_check_run(struct pfl_bench_run *run);
/** Waits for a program, and ends it if bench_check_run() fails. `what` names it, and may be NULL for the command. */
MUST_USE pfl_error *bench_await(struct pfl_bench_run *run, struct pfl_keeper *keeper, const char *what);
/** Ends a program, and waits until its tree has gone. */
MUST_USE pfl_error *bench_end(struct pfl_keeper *keeper);
/** Keeps the program's stderr as that of the run's failure, unless there is one. Returns `error`. */
MUST_USE pfl_error *bench_blame(struct pfl_bench_run *run, const struct pfl_keeper *keeper, pfl_error *error);
/** The error for how a program ended. `when` follows its text. */
FAILURE bench_ending_error(struct pfl_bench_run *run, const struct pfl_keeper *keeper, const char *what,
                           const char *when);

static inline bool bench_succeeded(const struct pfl_keeper *keeper)
{
    return !keeper->ending.status && !keeper->ending.start_errno;
}

// steps.c

MUST_USE pfl_error *bench_find_files(struct pfl_bench_cell *cell);
/** Runs the cell's steps, then its link step. */
MUST_USE pfl_error *bench_run_steps(struct pfl_bench_run *run);

// server.c and requests.c

/** Returns once it is ready. */
MUST_USE pfl_error *bench_start_server(struct pfl_bench_run *run);
MUST_USE pfl_error *bench_send(struct pfl_bench_run *run);
MUST_USE pfl_error *bench_collect(struct pfl_bench_run *run);

/** A request with its placeholders replaced. A zeroed one is empty. */
struct pfl_request_text {
    struct pfl_buffer url, body;
    struct pfl_words headers;
};

struct pfl_reply {
    struct pfl_http_response response;
    struct pfl_buffer body;
};

void bench_request_free(struct pfl_request_text *request);
MUST_USE pfl_error *bench_write_request(const struct pfl_scope *scope, const struct pfl_request_plan *plan,
                                        struct pfl_request_text *out);
/** What the server does wrong is told by `out`, and is no error. */
MUST_USE pfl_error *bench_ask(struct pfl_bench_run *run, const struct pfl_request_plan *plan, int64_t timeout,
                              struct pfl_reply *out);

// values.c and numbers.c

/** The start of the text that may be a number. */
struct pfl_str bench_leading_number(const char *text);
/** Adds a value. `text` is part of a C string, and a unit may follow the number, within `text` or after it. */
MUST_USE pfl_error *bench_add_number(struct pfl_bench_run *run, const char *metric, struct pfl_str text);

/** Adds the values that the command has printed, and checks what it is expected to print. */
MUST_USE pfl_error *bench_take_output(struct pfl_bench_run *run);
/** The same for the replies that were collected. */
MUST_USE pfl_error *bench_take_replies(struct pfl_bench_run *run);
