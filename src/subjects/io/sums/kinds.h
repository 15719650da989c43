// The layers of I/O that time their calls, as data: which of their columns mean what.
#pragma once

#include "table/schemas/darshan_columns.h"

enum { IO_POSIX, IO_MPIIO, IO_STDIO, IO_DFS, IO_DAOS, IO_H5F, IO_H5D, IO_PNETCDF_FILE, IO_PNETCDF_VAR, IO_LAYERS };
enum { IO_SIZE_BINS = 10, IO_BINS_TO_1M = 5, IO_COMMON_SIZES = 4, IO_MOST_OPERATIONS = 24, IO_MOST_PATTERNS = 7 };
enum { IO_MIB = 1 << 20 };

/** What an operation also counts as. */
enum pfl_io_class { IO_READ = 1, IO_WRITE = 2, IO_OPEN = 4, IO_COLLECTIVE = 8, IO_SYNC = 16 };

struct pfl_io_operation {
    const char *name;
    uint16_t column;
    uint8_t classes;
};

/** The numbers are columns of `table`, or 0 where the layer has none. */
struct pfl_io_kind {
    const char *name;
    const pfl_table *table;
    bool summarised; /**< It has a row in `io_summary`. */
    uint16_t bytes_read, bytes_written, read_time, write_time, metadata_time, wait_time;
    uint16_t slowest_rank, slowest_bytes, slowest_time, fastest_time, time_variance, byte_variance;
    uint16_t last_read, last_written; /**< The highest offsets. */
    uint16_t sizes;                   /**< The first bin of reads. Those of writes follow. */
    uint16_t common_size, next_common_size, common_count;
    uint16_t sequential_reads, sequential_writes, misaligned;
    uint16_t first_open, last_close, seeks;
    uint16_t patterns[IO_MOST_PATTERNS + 1]; /**< Counts of how the requests lay. */
    struct pfl_io_operation operations[IO_MOST_OPERATIONS + 1];
};

extern const struct pfl_io_kind pfl_io_kinds[IO_LAYERS];

/** All that a kind names, with a record's id, rank and mount, as a scan requests them. */
uint64_t pfl_io_columns_of(const struct pfl_io_kind *kind);

static inline unsigned pfl_io_common_size_column(const struct pfl_io_kind *kind, unsigned slot)
{
    return kind->common_size + slot * (kind->next_common_size - kind->common_size);
}

struct pfl_io_bin {
    const char *name;
    int64_t most;
};

extern const struct pfl_io_bin pfl_io_bins[IO_SIZE_BINS];
