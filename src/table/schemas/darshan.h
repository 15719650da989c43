// The records of a Darshan log. `W` gets the wide tables, which have no row structs, and their columns in
// darshan_counters.h.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_DARSHAN_TABLES(T, W) \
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
    T(dxt, NATIVE, "One row for each read and write that DXT traced. Within a record, the writes come first.")

#define PFL_RECORD_COLUMNS(X, t) \
    X(t, id, KEY, "The record id, a hash of the name.") \
    X(t, rank, INT, "-1 if all ranks opened it, and their records were reduced to one.") \
    X(t, name, TEXT, "The file or object; null if the log does not name it.")

#define PFL_MOUNT_COLUMNS(X, t) \
    X(t, mount, NAME, "The longest mount point that holds `name`.") \
    X(t, fs_type, NAME, "The type of that file system.")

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

// clang-format on

PFL_DARSHAN_TABLES(PFL_DECLARE_TABLE, PFL_DECLARE_TABLE_NUMBER)

extern const struct pfl_table_definition pfl_darshan_tables[];
