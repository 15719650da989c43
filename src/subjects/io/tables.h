// The computed tables of I/O logs.
#pragma once

#include "table/schemas/answers.h"
#include "table/schemas/common.h"
#include "table/schemas/darshan.h"

// clang-format off

#define PFL_IO_TABLES(T) \
    T(io_overview, COMPUTED, "Whether I/O matters to a job: one row for each log.") \
    T(io_summary, COMPUTED, "The figures of `darshan-parser --perf --file`. Layers overlap, so never add them up.") \
    T(io_costs, COMPUTED, "The time that each layer took, summed over the ranks.") \
    T(io_operations, COMPUTED, "How often each layer was called.") \
    T(io_sizes, COMPUTED, "Requests by their size.") \
    T(io_common_sizes, COMPUTED, "The ten most common request sizes of each layer. A record keeps only four, so counts are lower bounds.") \
    T(io_patterns, COMPUTED, "How POSIX requests follow each other.") \
    T(io_file_kinds, COMPUTED, "Files by how they were used.") \
    T(io_files, COMPUTED, "Totals for each file, the costliest first within each layer.") \
    T(io_file_systems, COMPUTED, "Totals for each file system, the costliest first within each layer.") \
    T(io_ranks, COMPUTED, "Totals for each rank, the slowest first within each layer.") \
    T(io_osts, COMPUTED, "POSIX totals for each Lustre OST, the costliest first. A file is spread as its layout spreads its extent.") \
    T(io_heatmap, COMPUTED, "Bytes by time and rank, from the heatmap module or else from DXT. Empty cells are left out.") \
    T(io_combined, COMPUTED, "Totals over several logs, the costliest first for each value of `by`; of logs and of files only 1,000. Its `source` is null.") \
    T(io_functions, COMPUTED, "What ran during the I/O of the 32 costliest files, given I/O logs beside profiles or traces. It combines sources.") \
    T(io_evidence, REPORTED, NULL)

// What the pages link each finding to. It has no description, and so users do not see it.
#define PFL_COLUMNS_io_evidence(X, t) \
    X(t, message, TEXT, "As in `findings`.") \
    X(t, module, TEXT, "The layer where the fault shows; null if in none.") \
    X(t, file, TEXT, "The file that the message names, or null.") \
    X(t, log, TEXT, "In a finding of several logs, the path of the one that it names.")

#define PFL_COLUMNS_io_functions(X, t) \
    X(t, file, TEXT, "The file. It counts as busy between requests that are at most 10 ms apart.") \
    X(t, traced, FLAG, "Its requests are known. If not, it counts as busy from its first read or write to its last.") \
    X(t, recording, ID, "The source that the functions are from.") \
    X(t, metric, TEXT, "That source's first, or the one that `--event` picks.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, name, TEXT, "The function or region, as in `profile`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, depth, ID, "The fewest callers that it had.") \
    X(t, self, AMOUNT, "Its own cost while the file was busy.") \
    X(t, total, AMOUNT, "The same with its callees. Recursion counts once.") \
    X(t, share, REAL, "`total` as a part of all that the recording has in that time.")

#define PFL_LAYER_COLUMN(X, t) \
    X(t, module, TEXT, "The layer: `POSIX`, `MPI-IO`, `STDIO`, `H5D` and so on.")

#define PFL_TRAFFIC_COLUMNS(X, t) \
    X(t, bytes_read, SIZE, "Bytes read.") \
    X(t, bytes_written, SIZE, "Bytes written.") \
    X(t, reads, COUNT, "Read requests.") \
    X(t, writes, COUNT, "Write requests.") \
    X(t, read_time, DURATION, "Time in reads, summed over the ranks.") \
    X(t, write_time, DURATION, "The same for writes and syncs.") \
    X(t, metadata_time, DURATION, "The same for opens, closes, stats and seeks.")

#define PFL_COLUMNS_io_overview(X, t) \
    X(t, jobid, INT, "The job.") \
    X(t, uid, INT, "The user.") \
    X(t, program, TEXT, "The base name of the command's first word.") \
    X(t, command, TEXT, "The command line.") \
    X(t, nprocs, COUNT, "Ranks.") \
    X(t, run_time, DURATION, "Null if the log has no end.") \
    X(t, io_time, DURATION, "The largest `time_by_slowest` in `io_costs`.") \
    X(t, io_share, REAL, "`io_time` over `run_time`.") \
    X(t, module, TEXT, "The layer that has that time.") \
    X(t, overlapping, FLAG, "Its calls add up to more than the run, as those of threads can, so `io_time` is an upper bound.")

#define PFL_COLUMNS_io_summary(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, partial, FLAG, "Records are missing, so the figures are lower bounds.") \
    X(t, total_bytes, SIZE, "Bytes read and written.") \
    X(t, files, COUNT, "Distinct record ids.") \
    X(t, read_only_files, COUNT, "Files from which bytes were read, and none written.") \
    X(t, write_only_files, COUNT, "The reverse.") \
    X(t, read_write_files, COUNT, "Files with both.") \
    X(t, shared_files, COUNT, "Files that several ranks opened.") \
    X(t, time_by_slowest, DURATION, "`slowest_rank_time` and `shared_time` together.") \
    X(t, mib_per_s, REAL, "`total_bytes` over that time; 0 if it is 0.") \
    X(t, slowest_rank, INT, "The rank with the most time in records of its own.") \
    X(t, slowest_rank_time, DURATION, "That time.") \
    X(t, slowest_rank_metadata_time, DURATION, "Its part in metadata.") \
    X(t, shared_time, DURATION, "For each file that all ranks opened, the slowest rank's time, summed.")

#define PFL_COLUMNS_io_costs(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, partial, FLAG, "As in `io_summary`.") \
    X(t, files, COUNT, "Files, datasets, variables or objects.") \
    PFL_TRAFFIC_COLUMNS(X, t) \
    X(t, wait_time, DURATION, "The same for PnetCDF's waits on nonblocking requests; null for other layers.") \
    X(t, time_per_rank, DURATION, "All four, divided by the job's ranks.") \
    X(t, time_by_slowest, DURATION, "As in `io_summary`. Where no slowest rank is recorded, the mean stands in.")

#define PFL_COLUMNS_io_operations(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, operation, TEXT, "Such as `open`, `stat` or `collective write`.") \
    X(t, count, COUNT, "Null if it was not recorded.")

#define PFL_COLUMNS_io_sizes(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, bin, TEXT, "Such as `100K-1M`.") \
    X(t, least, SIZE, "The smallest size in the bin.") \
    X(t, most, SIZE, "The largest; null in the last bin.") \
    X(t, reads, COUNT, "Read requests.") \
    X(t, writes, COUNT, "Write requests.")

#define PFL_COLUMNS_io_common_sizes(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, size, SIZE, "The size of a request.") \
    X(t, count, COUNT, "Reads and writes of that size.")

#define PFL_COLUMNS_io_patterns(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, operation, TEXT, "`read`, `write`, or `all` for both.") \
    X(t, count, COUNT, "Requests.") \
    X(t, consecutive, COUNT, "Those that start where the last one ended.") \
    X(t, sequential, COUNT, "Those that start there or later.") \
    X(t, misaligned, COUNT, "Those that do not start on a block of the file system. Only for `all`.") \
    X(t, misaligned_in_memory, COUNT, "Those whose buffer is not aligned. Only for `all`.") \
    X(t, switches, COUNT, "Changes between reading and writing. Only for `all`.")

#define PFL_COLUMNS_io_file_kinds(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, kind, TEXT, "`total`; `read_only`, `write_only` or `read_write`; `unique`, `shared` (by all ranks) or `partly_shared`.") \
    X(t, files, COUNT, "How many.") \
    X(t, bytes, SIZE, "Bytes read and written.") \
    X(t, mean_size, SIZE, "The mean of their extents; null if the layer records no offsets.") \
    X(t, max_size, SIZE, "The largest extent.")

#define PFL_COLUMNS_io_files(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, id, KEY, "The record id.") \
    X(t, name, TEXT, "The file.") \
    X(t, ranks, COUNT, "How many ranks opened it.") \
    PFL_TRAFFIC_COLUMNS(X, t) \
    X(t, share, REAL, "Its part of the layer's `time_by_slowest`.")

#define PFL_COLUMNS_io_file_systems(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, mount, TEXT, "The mount point, or a standard stream such as `<STDOUT>`; null for what lies on none.") \
    X(t, fs_type, TEXT, "Its type.") \
    X(t, files, COUNT, "Files opened.") \
    X(t, files_read, COUNT, "Those from which bytes were read.") \
    X(t, files_written, COUNT, "Those to which bytes were written.") \
    PFL_TRAFFIC_COLUMNS(X, t) \
    X(t, share, REAL, "Its part of the layer's `time_by_slowest`.")

#define PFL_COLUMNS_io_ranks(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, rank, INT, "-1, in the last row, holds the files that all ranks opened: Darshan keeps only their sums.") \
    X(t, files, COUNT, "Its records.") \
    PFL_TRAFFIC_COLUMNS(X, t)

#define PFL_COLUMNS_io_osts(X, t) \
    X(t, mount, TEXT, "The file system.") \
    X(t, ost, INT, "The OST's index.") \
    X(t, files, COUNT, "Files with data on it.") \
    X(t, bytes_read, SIZE, "Its part of their bytes read.") \
    X(t, bytes_written, SIZE, "Its part of their bytes written.") \
    X(t, time, DURATION, "Its part of their time in reads and writes, summed over the ranks.")

#define PFL_COLUMNS_io_heatmap(X, t) \
    PFL_LAYER_COLUMN(X, t) \
    X(t, origin, TEXT, "`heatmap` or `dxt`.") \
    X(t, rank, INT, "The first rank of the cell.") \
    X(t, ranks, COUNT, "How many it holds: more than one only past 512 ranks.") \
    X(t, start, TIME, "The start of the bin.") \
    X(t, duration, DURATION, "Its width.") \
    X(t, bytes_read, SIZE, "Bytes read.") \
    X(t, bytes_written, SIZE, "Bytes written.")

#define PFL_COLUMNS_io_combined(X, t) \
    X(t, by, TEXT, "`all`, `job`, `user`, `program`, `log`, `layer`, `file_system`, `file` or `size`.") \
    X(t, name, TEXT, "The job id, user id, program and so on.") \
    X(t, module, TEXT, "The layer; null in the first five kinds, to which each log gives its costliest.") \
    X(t, logs, COUNT, "How many logs have a part in it.") \
    PFL_TRAFFIC_COLUMNS(X, t) \
    X(t, io_time, DURATION, "Its part of `time_by_slowest`, summed over the logs.") \
    X(t, run_time, DURATION, "Summed over the logs. Only in the first five kinds, like the next three.") \
    X(t, warnings, COUNT, "Findings that are warnings.") \
    X(t, at_stake, DURATION, "The part of `io_time` that warnings account for. Each log counts only its costliest rule.") \
    X(t, rule, TEXT, "The rule whose warnings have the most time at stake.")

// clang-format on

/** Of logs, and of files, `io_combined` lists only so many. */
enum { IO_MOST_COMBINED_ROWS = 1000 };

PFL_IO_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_io_tables[];
