// The tables of I/O logs, and of their analysis. See tables.h. The wide ones have their columns in io_counters.h.
#pragma once

// clang-format off

#define PFL_IO_TABLES(T, W) \
    T(io_logs, NATIVE, "The header and the job record of a Darshan log.") \
    T(io_modules, NATIVE, "The modules of a Darshan log, in its own order.") \
    T(io_names, NATIVE, "The name of each record id of a Darshan log.") \
    T(mounts, NATIVE, "The file systems that a Darshan log lists, the longest mount point first.") \
    W(posix, NATIVE, "Darshan's POSIX records. In all such tables times are seconds from the job's start, and -1 means not recorded.") \
    W(mpiio, NATIVE, "Darshan's MPI-IO records.") \
    W(stdio, NATIVE, "Darshan's STDIO records.") \
    W(h5f, NATIVE, "Darshan's records of HDF5 files.") \
    W(h5d, NATIVE, "Darshan's records of HDF5 datasets.") \
    W(pnetcdf_file, NATIVE, "Darshan's records of PnetCDF files.") \
    W(pnetcdf_var, NATIVE, "Darshan's records of PnetCDF variables.") \
    W(dfs, NATIVE, "Darshan's records of files in the DAOS file system.") \
    W(daos, NATIVE, "Darshan's records of DAOS objects.") \
    W(bgq, NATIVE, "Darshan's record of a Blue Gene/Q partition.") \
    W(mdhim, NATIVE, "Darshan's records of the MDHIM key-value store.") \
    W(apmpi, NATIVE, "AutoPerf's counts of the MPI calls of each rank.") \
    T(apmpi_job, NATIVE, "The header record of `apmpi`.") \
    W(apxc, NATIVE, "AutoPerf's counters of the routers of a Cray XC.") \
    T(apxc_job, NATIVE, "The header record of `apxc`.") \
    T(lustre, NATIVE, "Darshan's records of the layouts of Lustre files.") \
    T(lustre_components, NATIVE, "The components of each layout in `lustre`.") \
    T(lustre_stripes, NATIVE, "The OST of each stripe of each component.") \
    T(heatmap, NATIVE, "Darshan's heatmaps as stored: a row for each bin of each rank and layer.") \
    T(dxt_records, NATIVE, "One row for each file and rank that DXT traced.") \
    T(dxt, NATIVE, "One row for each read and write that DXT traced. Within a record, the writes come first.") \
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
    T(io_combined, COMPUTED, "Totals over several logs, the costliest first for each value of `by`; of logs and of files only 1,000. Its `source` is null.")

#define PFL_RECORD_COLUMNS(X, t) \
    X(t, id, KEY, "The record id, a hash of the name.") \
    X(t, rank, INT, "-1 if all ranks opened it, and their records were reduced to one.") \
    X(t, name, TEXT, "The file or object; null if the log does not name it.")

#define PFL_MOUNT_COLUMNS(X, t) \
    X(t, mount, NAME, "The longest mount point that `name` starts with.") \
    X(t, fs_type, NAME, "The type of that file system.")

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

#define PFL_COLUMNS_io_logs(X, t) \
    X(t, version, TEXT, "The version of the log format.") \
    X(t, compression, TEXT, "`ZLIB`, `BZIP2` or `NONE`.") \
    X(t, exe, TEXT, "The command line.") \
    X(t, uid, INT, "The user.") \
    X(t, jobid, INT, "The scheduler's job id, or else a process id.") \
    X(t, nprocs, COUNT, "Ranks.") \
    X(t, start_time_sec, INT, "Unix time.") \
    X(t, start_time_nsec, INT, "0 before format 3.41.") \
    X(t, end_time_sec, INT, "Unix time.") \
    X(t, end_time_nsec, INT, "0 before format 3.41.") \
    X(t, run_time, REAL, "Seconds. Before format 3.41 it is rounded up by adding one.") \
    X(t, pairs, TEXT, "The log's own lines of `key=value`.") \
    X(t, header_bytes, SIZE, "The length of the header.") \
    X(t, job_bytes, SIZE, "The stored length of the job record.") \
    X(t, name_bytes, SIZE, "The stored length of the names.")

#define PFL_COLUMNS_io_modules(X, t) \
    X(t, module, TEXT, "As Darshan spells it; null if it is unknown.") \
    X(t, slot, ID, "Its number in format 3.41.") \
    X(t, version, INT, "As stored. Tables show records upgraded to the newest version.") \
    X(t, bytes, SIZE, "Its stored length.") \
    X(t, partial, FLAG, "It ran out of memory, so records are missing.") \
    X(t, table, TEXT, "Where its records are; null if they cannot be read.")

#define PFL_COLUMNS_io_names(X, t) \
    X(t, id, KEY, "The record id.") \
    X(t, name, TEXT, "Its name.")

#define PFL_COLUMNS_mounts(X, t) \
    X(t, mount, NAME, "The mount point.") \
    X(t, fs_type, NAME, "Such as `lustre`.")

#define PFL_COLUMNS_apmpi_job(X, t) \
    PFL_RECORD_COLUMNS(X, t) \
    X(t, MPI_TOTAL_COMM_TIME_VARIANCE, REAL, "The variance of the ranks' time in MPI.") \
    X(t, MPI_TOTAL_COMM_SYNC_TIME_VARIANCE, REAL, "The same for waits before collectives; null if those were not timed.")

#define PFL_COLUMNS_apxc_job(X, t) \
    PFL_RECORD_COLUMNS(X, t) \
    X(t, APXC_GROUPS, INT, "Groups that the job spans.") \
    X(t, APXC_CHASSIS, INT, "Chassis.") \
    X(t, APXC_BLADES, INT, "Blades.") \
    X(t, APXC_MEMORY_MODE, TEXT, "The Xeon Phi's memory mode.") \
    X(t, APXC_MEMORY_MODE_CONSISTENT, INT, "1 if all nodes have it.") \
    X(t, APXC_CLUSTER_MODE, TEXT, "Its cluster mode.") \
    X(t, APXC_CLUSTER_MODE_CONSISTENT, INT, "1 if all nodes have it.") \
    X(t, APXC_APPLICATION_ID, KEY, "The launcher's id.")

#define PFL_COLUMNS_lustre(X, t) \
    PFL_RECORD_COLUMNS(X, t) \
    X(t, LUSTRE_NUM_COMPONENTS, COUNT, "Its rows in `lustre_components`.") \
    X(t, LUSTRE_NUM_STRIPES, COUNT, "Its rows in `lustre_stripes`.") \
    X(t, LUSTRE_OSTS, INT, "The file system's OSTs. Like the next two, it is -1 after version 1 of the module.") \
    X(t, LUSTRE_MDTS, INT, "Its metadata targets.") \
    X(t, LUSTRE_STRIPE_OFFSET, INT, "The OST at which striping was asked to start.") \
    PFL_MOUNT_COLUMNS(X, t)

#define PFL_COMPONENT_COLUMNS(X, t) \
    X(t, id, KEY, "With `rank`, the row of `lustre`.") \
    X(t, rank, INT, "The rank that recorded it.") \
    X(t, component, ID, "Its number in the layout, from 1.")

#define PFL_COLUMNS_lustre_components(X, t) \
    PFL_COMPONENT_COLUMNS(X, t) \
    X(t, LUSTRE_COMP_STRIPE_SIZE, SIZE, "The length of a stripe.") \
    X(t, LUSTRE_COMP_STRIPE_COUNT, COUNT, "How many OSTs take turns.") \
    X(t, LUSTRE_COMP_STRIPE_PATTERN, INT, "0 raid0, 2 on the metadata target, 4 overstriped, 8 foreign; -1 if not recorded.") \
    X(t, LUSTRE_COMP_FLAGS, INT, "Lustre's flag bits; -1 if not recorded.") \
    X(t, LUSTRE_COMP_EXT_START, INT, "The offset at which it starts.") \
    X(t, LUSTRE_COMP_EXT_END, INT, "The offset at which it ends; -1 for the file's end.") \
    X(t, LUSTRE_COMP_MIRROR_ID, INT, "-1 if not recorded.") \
    X(t, LUSTRE_COMP_POOL_NAME, TEXT, "Null if it has no pool.")

#define PFL_COLUMNS_lustre_stripes(X, t) \
    PFL_COMPONENT_COLUMNS(X, t) \
    X(t, stripe, ID, "Its number in the component, from 0.") \
    X(t, ost, INT, "The OST's index.")

#define PFL_COLUMNS_heatmap(X, t) \
    X(t, id, KEY, "The record id.") \
    X(t, rank, INT, "Idle ranks have no rows.") \
    X(t, name, NAME, "Such as `heatmap:POSIX`.") \
    X(t, module, NAME, "The layer.") \
    X(t, bin_width, REAL, "Seconds.") \
    X(t, bins, COUNT, "How many bins the record has.") \
    X(t, bin, ID, "From 0; null in the one row of a record that has none.") \
    X(t, bytes_read, SIZE, "Bytes read.") \
    X(t, bytes_written, SIZE, "Bytes written.")

#define PFL_COLUMNS_dxt_records(X, t) \
    X(t, module, NAME, "`DXT_POSIX` or `DXT_MPIIO`.") \
    X(t, record, COUNT, "Its number within the source.") \
    X(t, id, KEY, "The record id.") \
    X(t, rank, INT, "The rank.") \
    X(t, name, NAME, "The file.") \
    X(t, host, NAME, "The node that the rank ran on.") \
    X(t, shared, INT, "As stored: -1 if all ranks opened the file.") \
    X(t, writes, COUNT, "Write segments.") \
    X(t, reads, COUNT, "Read segments.") \
    X(t, threaded, FLAG, "Its segments have thread ids.") \
    PFL_MOUNT_COLUMNS(X, t)

#define PFL_COLUMNS_dxt(X, t) \
    X(t, module, NAME, "`DXT_POSIX` or `DXT_MPIIO`.") \
    X(t, id, KEY, "The record id.") \
    X(t, rank, INT, "The rank.") \
    X(t, thread, U64, "The pthread id; null in logs of Darshan 3.5.0 and before.") \
    X(t, name, NAME, "The file.") \
    X(t, operation, NAME, "`read` or `write`.") \
    X(t, offset, INT, "-1 where the first version of DXT_MPIIO did not record it.") \
    X(t, length, SIZE, "Bytes.") \
    X(t, start, TIME, "From the job's start.") \
    X(t, end, TIME, "From the job's start.") \
    X(t, record, COUNT, "Row of `dxt_records`.") \
    X(t, segment, COUNT, "Its number among the record's reads, or among its writes.") \
    X(t, start_seconds, REAL, "`start` as stored.") \
    X(t, end_seconds, REAL, "`end` as stored.")

#define PFL_COLUMNS_io_overview(X, t) \
    X(t, jobid, INT, "The job.") \
    X(t, uid, INT, "The user.") \
    X(t, program, TEXT, "The base name of the command's first word.") \
    X(t, command, TEXT, "The command line.") \
    X(t, nprocs, COUNT, "Ranks.") \
    X(t, run_time, DURATION, "Null if the log has no end.") \
    X(t, io_time, DURATION, "The largest `time_by_slowest` of any layer.") \
    X(t, io_share, REAL, "`io_time` over `run_time`.") \
    X(t, module, TEXT, "The layer that has that time.")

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
    PFL_TRAFFIC_COLUMNS(X, t)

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
