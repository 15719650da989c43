// The analysis of an I/O log: what its parts share.
#pragma once

#include "engine/study.h"
#include "subjects/io/census.h"
#include "subjects/io/heat.h"
#include "subjects/io/striping.h"

/** The part of the POSIX layer that falls on one OST. Bytes are fractions of files' bytes. */
struct pfl_io_ost {
    pfl_name mount;
    int64_t ost, files;
    double bytes_read, bytes_written, time, cost;
    double largest;      /**< The most bytes of one file. */
    double longest_wait; /**< The most that one rank spent in one of its files. */
    const struct pfl_io_file *last_file, *slowest_file;
    size_t turn;
};

struct pfl_io {
    struct pfl_study *study;
    struct io_logs_row job;
    struct pfl_io_layer layers[IO_LAYERS];
    struct pfl_striping striping;
    struct pfl_heat heat;

    // After the scan:
    struct pfl_io_census censuses[IO_LAYERS];
    VEC(struct pfl_io_ost) osts;     /**< The costliest first. */
    const struct pfl_io_layer *lead; /**< The one with the most time; NULL if none has records. */
    double io_time;                  /**< That time. */
    struct pfl_arena subjects;
    size_t first_finding, finding_count; /**< By their turns, those that the rules added. */
};

static inline const struct pfl_io_census *pfl_io_census_of(const struct pfl_io *io, const struct pfl_io_layer *layer)
{
    return &io->censuses[layer - io->layers];
}

/** The base name of the command's first word. */
struct pfl_str pfl_io_program(const struct pfl_io *io);

/** A file's name, or for want of one its id, which is then put in `scratch`. */
const char *pfl_io_name_of(const struct pfl_io_file *file, struct pfl_buffer *scratch);

MUST_USE pfl_error *pfl_io_spread_over_osts(struct pfl_io *io);
/** How many stripes hold the largest part of a file; 0 if its layout is unknown. */
int64_t pfl_io_stripes_of(const struct pfl_io *io, const struct pfl_io_file *file);

/** Fills the tables that the study wants. */
MUST_USE pfl_error *pfl_io_list(struct pfl_io *io);

// The combined report.
MUST_USE pfl_error *pfl_io_combine(void **combined, void *state);
MUST_USE pfl_error *pfl_io_conclude_combined(void *combined, struct pfl_table_set *out);
void pfl_io_destroy_combined(void *combined);
