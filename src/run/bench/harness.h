// A command may be a harness, which reports benchmarks of its own. Those are the parts of its cell.
//
// harness.c reads what one run has reported. parts.c keeps the parts from round to round.
#pragma once

#include "run/bench/bench.h"
#include "subjects/results/set.h"

/** What {results} stands for in the commands that belong to no run, such as `setup`. */
#define BENCH_NO_RESULTS "/dev/null"

// harness.c

/** Finds out whether the cell's command has {results}, or else whether its stdout is worth a look. */
MUST_USE pfl_error *bench_plan_harness(struct pfl_bench_cell *cell);
/** Gives {results} a new path. */
MUST_USE pfl_error *bench_make_results_path(struct pfl_bench_run *run);
void bench_remove_results(struct pfl_bench_run *run);
/** Keeps a command from filling the disk while it is not known to be a harness. True if it is one of those. */
bool bench_limit_output(struct pfl_bench_run *run, struct pfl_keeper *keeper);
/** Fills the run's `reports`, if the command that has just ended is a harness. */
MUST_USE pfl_error *bench_read_reports(struct pfl_bench_run *run);

static inline bool bench_reads_stdout(const struct pfl_bench_run *run)
{
    return run->cell->harness.channel == PFL_ON_STDOUT && !run->profiled;
}

// parts.c

/** Adds a report for each benchmark in the set that has a value of its gate, or has failed. */
MUST_USE pfl_error *bench_add_reports(struct pfl_bench_run *run, struct pfl_result_set *set);
/** `benchmark`, `reported_as` and `gate` are copied. The pointer lasts until the cell's next part is added. */
MUST_USE pfl_error *bench_add_part(struct pfl_bench *bench, struct pfl_bench_cell *cell, struct pfl_written_cell names,
                                   struct pfl_bench_part **out);
/** NULL if it has none of this name. */
struct pfl_bench_part *bench_find_part(const struct pfl_bench_cell *cell, const char *name);
/** Appends a cell and its parts, as the header lists them. */
MUST_USE pfl_error *bench_list_cell(const struct pfl_bench_cell *cell, pfl_written_cells *out);
/** Stores a run for each part. `whole` is the command's own, which is not yet written. */
MUST_USE pfl_error *bench_record_parts(struct pfl_bench_run *run, const struct pfl_written_run *whole);
/** How many comparisons the report will gate. */
unsigned bench_count_comparisons(const struct pfl_bench *bench);
/** Sets `settled` unless a part that ran in this round is still unsure. */
MUST_USE pfl_error *bench_look_at_parts(struct pfl_bench *bench, struct pfl_bench_cell *cell, unsigned round);
void bench_free_parts(struct pfl_bench_cell *cell);
