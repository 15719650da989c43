#include "subjects/io/sums/kinds.h"

// clang-format off

#define BYTES(p) .bytes_read = p##_BYTES_READ, .bytes_written = p##_BYTES_WRITTEN
#define TIMED(p) BYTES(p), .read_time = p##_F_READ_TIME, .write_time = p##_F_WRITE_TIME, .metadata_time = p##_F_META_TIME, \
    .slowest_rank = p##_SLOWEST_RANK, .slowest_bytes = p##_SLOWEST_RANK_BYTES, .slowest_time = p##_F_SLOWEST_RANK_TIME, \
    .fastest_time = p##_F_FASTEST_RANK_TIME
#define VARIED(p) .time_variance = p##_F_VARIANCE_RANK_TIME, .byte_variance = p##_F_VARIANCE_RANK_BYTES
#define OFFSETS(p) .last_read = p##_MAX_BYTE_READ, .last_written = p##_MAX_BYTE_WRITTEN
#define STAMPED(p) .first_open = p##_F_OPEN_START_TIMESTAMP, .last_close = p##_F_CLOSE_END_TIMESTAMP
#define SIZED(p, bins) .sizes = p##_##bins##_0_100, .common_size = p##_ACCESS1_ACCESS, \
    .next_common_size = p##_ACCESS2_ACCESS, .common_count = p##_ACCESS1_COUNT

const struct pfl_io_kind pfl_io_kinds[IO_LAYERS] = {
    {"POSIX", &TABLE_posix, true, TIMED(posix_POSIX), VARIED(posix_POSIX), OFFSETS(posix_POSIX),
     STAMPED(posix_POSIX), .seeks = posix_POSIX_SEEKS,
     SIZED(posix_POSIX, SIZE_READ), .sequential_reads = posix_POSIX_SEQ_READS,
     .sequential_writes = posix_POSIX_SEQ_WRITES, .misaligned = posix_POSIX_FILE_NOT_ALIGNED,
     .patterns = {posix_POSIX_CONSEC_READS, posix_POSIX_CONSEC_WRITES, posix_POSIX_SEQ_READS, posix_POSIX_SEQ_WRITES,
        posix_POSIX_RW_SWITCHES, posix_POSIX_MEM_NOT_ALIGNED, posix_POSIX_FILE_NOT_ALIGNED},
     .operations = {
        {"read", posix_POSIX_READS, IO_READ},
        {"write", posix_POSIX_WRITES, IO_WRITE},
        {"open", posix_POSIX_OPENS, IO_OPEN},
        {"stat", posix_POSIX_STATS},
        {"seek", posix_POSIX_SEEKS},
        {"mmap", posix_POSIX_MMAPS},
        {"fsync", posix_POSIX_FSYNCS, IO_SYNC},
        {"fdatasync", posix_POSIX_FDSYNCS, IO_SYNC},
        {"rename", posix_POSIX_RENAME_SOURCES}}},
    {"MPI-IO", &TABLE_mpiio, true, TIMED(mpiio_MPIIO), VARIED(mpiio_MPIIO), SIZED(mpiio_MPIIO, SIZE_READ_AGG),
     STAMPED(mpiio_MPIIO),
     .operations = {
        {"independent read", mpiio_MPIIO_INDEP_READS, IO_READ},
        {"independent write", mpiio_MPIIO_INDEP_WRITES, IO_WRITE},
        {"collective read", mpiio_MPIIO_COLL_READS, IO_READ | IO_COLLECTIVE},
        {"collective write", mpiio_MPIIO_COLL_WRITES, IO_WRITE | IO_COLLECTIVE},
        {"split read", mpiio_MPIIO_SPLIT_READS, IO_READ | IO_COLLECTIVE},
        {"split write", mpiio_MPIIO_SPLIT_WRITES, IO_WRITE | IO_COLLECTIVE},
        {"nonblocking read", mpiio_MPIIO_NB_READS, IO_READ},
        {"nonblocking write", mpiio_MPIIO_NB_WRITES, IO_WRITE},
        {"independent open", mpiio_MPIIO_INDEP_OPENS, IO_OPEN},
        {"collective open", mpiio_MPIIO_COLL_OPENS, IO_OPEN},
        {"sync", mpiio_MPIIO_SYNCS},
        {"hint", mpiio_MPIIO_HINTS},
        {"view", mpiio_MPIIO_VIEWS}}},
    {"STDIO", &TABLE_stdio, true, TIMED(stdio_STDIO), VARIED(stdio_STDIO), OFFSETS(stdio_STDIO),
     STAMPED(stdio_STDIO), .seeks = stdio_STDIO_SEEKS,
     .operations = {
        {"read", stdio_STDIO_READS, IO_READ},
        {"write", stdio_STDIO_WRITES, IO_WRITE},
        {"open", stdio_STDIO_OPENS, IO_OPEN},
        {"seek", stdio_STDIO_SEEKS},
        {"flush", stdio_STDIO_FLUSHES}}},
    {"DFS", &TABLE_dfs, true, TIMED(dfs_DFS), SIZED(dfs_DFS, SIZE_READ),
     .operations = {
        {"read", dfs_DFS_READS, IO_READ},
        {"readx", dfs_DFS_READXS, IO_READ},
        {"write", dfs_DFS_WRITES, IO_WRITE},
        {"writex", dfs_DFS_WRITEXS, IO_WRITE},
        {"open", dfs_DFS_OPENS, IO_OPEN},
        {"global open", dfs_DFS_GLOBAL_OPENS, IO_OPEN},
        {"lookup", dfs_DFS_LOOKUPS, IO_OPEN},
        {"get size", dfs_DFS_GET_SIZES},
        {"punch", dfs_DFS_PUNCHES},
        {"remove", dfs_DFS_REMOVES},
        {"stat", dfs_DFS_STATS}}},
    {"DAOS", &TABLE_daos, true, TIMED(daos_DAOS), SIZED(daos_DAOS, SIZE_READ),
     .operations = {
        {"object fetch", daos_DAOS_OBJ_FETCHES, IO_READ},
        {"object update", daos_DAOS_OBJ_UPDATES, IO_WRITE},
        {"object open", daos_DAOS_OBJ_OPENS, IO_OPEN},
        {"object punch", daos_DAOS_OBJ_PUNCHES},
        {"dkey punch", daos_DAOS_OBJ_DKEY_PUNCHES},
        {"akey punch", daos_DAOS_OBJ_AKEY_PUNCHES},
        {"dkey list", daos_DAOS_OBJ_DKEY_LISTS},
        {"akey list", daos_DAOS_OBJ_AKEY_LISTS},
        {"recx list", daos_DAOS_OBJ_RECX_LISTS},
        {"array read", daos_DAOS_ARRAY_READS, IO_READ},
        {"array write", daos_DAOS_ARRAY_WRITES, IO_WRITE},
        {"array open", daos_DAOS_ARRAY_OPENS, IO_OPEN},
        {"array get size", daos_DAOS_ARRAY_GET_SIZES},
        {"array set size", daos_DAOS_ARRAY_SET_SIZES},
        {"array stat", daos_DAOS_ARRAY_STATS},
        {"array punch", daos_DAOS_ARRAY_PUNCHES},
        {"array destroy", daos_DAOS_ARRAY_DESTROYS},
        {"kv get", daos_DAOS_KV_GETS, IO_READ},
        {"kv put", daos_DAOS_KV_PUTS, IO_WRITE},
        {"kv open", daos_DAOS_KV_OPENS, IO_OPEN},
        {"kv remove", daos_DAOS_KV_REMOVES},
        {"kv list", daos_DAOS_KV_LISTS},
        {"kv destroy", daos_DAOS_KV_DESTROYS}}},
    {"H5F", &TABLE_h5f, .metadata_time = h5f_H5F_F_META_TIME,
     .operations = {
        {"open", h5f_H5F_OPENS, IO_OPEN},
        {"flush", h5f_H5F_FLUSHES}}},
    {"H5D", &TABLE_h5d, TIMED(h5d_H5D), VARIED(h5d_H5D), SIZED(h5d_H5D, SIZE_READ_AGG),
     .operations = {
        {"read", h5d_H5D_READS, IO_READ},
        {"write", h5d_H5D_WRITES, IO_WRITE},
        {"open", h5d_H5D_OPENS, IO_OPEN},
        {"flush", h5d_H5D_FLUSHES}}},
    {"PNETCDF_FILE", &TABLE_pnetcdf_file, BYTES(pnetcdf_file_PNETCDF_FILE),
     .metadata_time = pnetcdf_file_PNETCDF_FILE_F_META_TIME, .wait_time = pnetcdf_file_PNETCDF_FILE_F_WAIT_TIME,
     .operations = {
        {"create", pnetcdf_file_PNETCDF_FILE_CREATES, IO_OPEN},
        {"open", pnetcdf_file_PNETCDF_FILE_OPENS, IO_OPEN},
        {"redef", pnetcdf_file_PNETCDF_FILE_REDEFS},
        {"independent wait", pnetcdf_file_PNETCDF_FILE_INDEP_WAITS},
        {"collective wait", pnetcdf_file_PNETCDF_FILE_COLL_WAITS},
        {"sync", pnetcdf_file_PNETCDF_FILE_SYNCS}}},
    {"PNETCDF_VAR", &TABLE_pnetcdf_var, TIMED(pnetcdf_var_PNETCDF_VAR), VARIED(pnetcdf_var_PNETCDF_VAR),
     SIZED(pnetcdf_var_PNETCDF_VAR, SIZE_READ_AGG),
     .operations = {
        {"independent read", pnetcdf_var_PNETCDF_VAR_INDEP_READS, IO_READ},
        {"independent write", pnetcdf_var_PNETCDF_VAR_INDEP_WRITES, IO_WRITE},
        {"collective read", pnetcdf_var_PNETCDF_VAR_COLL_READS, IO_READ | IO_COLLECTIVE},
        {"collective write", pnetcdf_var_PNETCDF_VAR_COLL_WRITES, IO_WRITE | IO_COLLECTIVE},
        {"nonblocking read", pnetcdf_var_PNETCDF_VAR_NB_READS, IO_READ},
        {"nonblocking write", pnetcdf_var_PNETCDF_VAR_NB_WRITES, IO_WRITE},
        {"open", pnetcdf_var_PNETCDF_VAR_OPENS, IO_OPEN}}},
};

const struct pfl_io_bin pfl_io_bins[IO_SIZE_BINS] = {
    {"0-100", 100}, {"100-1K", 1 << 10}, {"1K-10K", 10 << 10}, {"10K-100K", 100 << 10}, {"100K-1M", 1 << 20},
    {"1M-4M", 4 << 20}, {"4M-10M", 10 << 20}, {"10M-100M", 100 << 20}, {"100M-1G", 1 << 30}, {"1G+", PFL_NULL_I64},
};

// clang-format on

static uint64_t bits_of(const uint16_t *columns, size_t count)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= PFL_COLUMN_BIT(columns[i]);
    return bits;
}

uint64_t pfl_io_columns_of(const struct pfl_io_kind *kind)
{
    const uint16_t single[] = {RECORD_ID,
                               RECORD_RANK,
                               (uint16_t)pfl_mount_column(&pfl_schemas[*kind->table]),
                               kind->bytes_read,
                               kind->bytes_written,
                               kind->read_time,
                               kind->write_time,
                               kind->metadata_time,
                               kind->wait_time,
                               kind->slowest_rank,
                               kind->slowest_bytes,
                               kind->slowest_time,
                               kind->fastest_time,
                               kind->time_variance,
                               kind->byte_variance,
                               kind->last_read,
                               kind->last_written,
                               kind->sequential_reads,
                               kind->sequential_writes,
                               kind->misaligned,
                               kind->first_open,
                               kind->last_close};
    uint64_t bits = bits_of(single, COUNT_OF(single)) | bits_of(kind->patterns, IO_MOST_PATTERNS);
    for (const struct pfl_io_operation *operation = kind->operations; operation->name; operation++)
        bits |= PFL_COLUMN_BIT(operation->column);
    for (unsigned bin = 0; kind->sizes && bin < 2 * IO_SIZE_BINS; bin++)
        bits |= PFL_COLUMN_BIT(kind->sizes + bin);
    for (unsigned slot = 0; kind->common_size && slot < IO_COMMON_SIZES; slot++)
        bits |= PFL_COLUMN_BIT(pfl_io_common_size_column(kind, slot)) | PFL_COLUMN_BIT(kind->common_count + slot);
    return bits;
}
