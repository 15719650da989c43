// Writes our own results file: JSON Lines, of which each goes out whole as soon as it is known.
#pragma once

#include "base/buffer.h"
#include "base/input.h"

/** A zeroed one may be closed. */
struct pfl_results_writer {
    struct pfl_input file;
    struct pfl_buffer line;
    struct pfl_buffer header; /**< The last one, without its closing brace. */
    const char *const *facts; /**< Further members of each header: keys and texts in turn, up to a NULL. May be NULL. */
};

struct pfl_written_metric {
    const char *name, *unit; /**< `unit` may be NULL. */
    bool higher_is_better;
    bool has_direction; /**< Else nothing says which way is better, and the file does not either. */
};

struct pfl_written_cell {
    const char *benchmark, *config, *command, *gate;
    const char *baseline, *build; /**< May be NULL. */
    const char *harness;          /**< Where it reports benchmarks of its own, `results` or `stdout`; or NULL. */
    const char *part_of;          /**< For one of those, the harness's benchmark; or NULL. */
    const char *reported_as;      /**< And what the harness knows it by. NULL if only the baseline reports it. */
};

struct pfl_written_header {
    int64_t started_unix_ns;
    uint64_t seed;
    const char *const *machine; /**< Keys and values in turn, up to a NULL. */
    double threshold;
    unsigned fixed_rounds;
    const struct pfl_written_metric *metrics;
    const struct pfl_written_cell *cells;
    size_t metric_count, cell_count;
};

struct pfl_written_value {
    const char *metric;
    double value;
};

struct pfl_written_run {
    const struct pfl_written_cell *cell;
    unsigned round, order;
    const char *error; /**< NULL if it succeeded. */
    struct pfl_str stderr_tail;
    const struct pfl_written_value *values; /**< Those of one metric follow each other. */
    const char *const *collected;
    size_t value_count, collected_count;
    const char *left_running;    /**< The names of the processes that it left behind, or NULL. */
    const char *const *programs; /**< Names and fingerprints in turn, up to a NULL. May be NULL. */
};

struct pfl_written_cost {
    struct pfl_str function, module;
    int64_t self;
};

/** Opens a file for appending, and keeps other writers out. Without a path it is an unlinked one. */
MUST_USE pfl_error *pfl_results_writer_open(const char *path, struct pfl_results_writer *out);
void pfl_results_writer_close(struct pfl_results_writer *writer);

MUST_USE pfl_error *pfl_results_write_header(struct pfl_results_writer *writer,
                                             const struct pfl_written_header *header);
/** Repeats the header with a mark, which the header of a resumed run takes away again. */
MUST_USE pfl_error *pfl_results_write_interruption(struct pfl_results_writer *writer);
/** The line that each header promises. Without it a file is known to be cut, or its writer killed. */
MUST_USE pfl_error *pfl_results_write_end(struct pfl_results_writer *writer);
MUST_USE pfl_error *pfl_results_write_run(struct pfl_results_writer *writer, const struct pfl_written_run *run);
/** The costs are nanoseconds of `event`. */
MUST_USE pfl_error *pfl_results_write_profile(struct pfl_results_writer *writer, const struct pfl_written_cell *cell,
                                              unsigned round, const char *event, const struct pfl_written_cost *costs,
                                              size_t count);
