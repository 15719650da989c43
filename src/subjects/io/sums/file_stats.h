// Sums the files of a concluded layer by use and by file system, and finds the costliest.
#pragma once

#include "base/pool.h"
#include "subjects/io/sums/layer.h"

enum { IO_ALL_FILES, IO_READ_ONLY, IO_WRITE_ONLY, IO_READ_WRITE, IO_UNIQUE, IO_SHARED, IO_PARTLY_SHARED, IO_USES };

/** The rules that count requests need so many in a file. */
enum { IO_FEWEST_REQUESTS = 16 };

/** The files that were used in one way. */
struct pfl_io_use {
    int64_t files, bytes, last_offset, largest;
    double extents;
};

struct pfl_io_file_system {
    pfl_name mount;
    const char *stream; /**< Such as "<STDOUT>", where that is what it holds. */
    int64_t files, files_read, files_written;
    struct pfl_io_traffic traffic;
    double cost;
    size_t first_seen;
};

struct pfl_io_ranked {
    double cost;
    const struct pfl_io_file *file;
};

/** A zeroed one is empty. */
struct pfl_io_file_stats {
    struct pfl_io_use uses[IO_USES];
    VEC(struct pfl_io_file_system) file_systems; /**< The costliest first. */
    VEC(struct pfl_io_ranked) costliest;         /**< Likewise. */
    VEC(const struct pfl_io_file *) candidates;  /**< For the rules: those that are shared, much used, or read again. */
    double metadata_cost;                        /**< The part of `time_by_slowest` that is metadata. */
    double data_cost;                            /**< The rest of it. */
    struct pfl_io_ranked most_metadata;
    double import_time;     /**< The metadata time of Python's modules, summed over ranks. */
    int64_t costly_files;   /**< Those that have a part of `time_by_slowest`. */
    int64_t small_files;    /**< Those that moved under 1 MiB. */
    double small_file_cost; /**< Their time in reads and writes, as a part of `time_by_slowest`. */
};

/** Keeps the `most` costliest files. */
MUST_USE pfl_error *pfl_io_file_stats_of(const struct pfl_io_layer *layer, size_t most, struct pfl_pool *pool,
                                         struct pfl_io_file_stats *out);
void pfl_io_file_stats_free(struct pfl_io_file_stats *stats);
