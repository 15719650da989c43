#include "formats/darshan/modules.h"

enum { ALWAYS = UINT8_MAX };

// clang-format off

#define ABSENT(until, first, last) {until, first, last, DARSHAN_ABSENT}
#define STORED(until, column, storing, amount) {until, column, column, DARSHAN_##storing, amount}
/** The first versions of several modules had one timestamp for opening and one for closing. */
#define FEW_TIMESTAMPS(until, p) ABSENT(until, p##_F_CLOSE_START_TIMESTAMP, p##_F_OPEN_END_TIMESTAMP)

static const struct darshan_quirk posix[] = {
    STORED(1, posix_POSIX_FSYNCS, AFTER_SPARE, 4),
    FEW_TIMESTAMPS(2, posix_POSIX),
    ABSENT(3, posix_POSIX_FILENOS, posix_POSIX_DUPS),
    ABSENT(3, posix_POSIX_RENAME_SOURCES, posix_POSIX_RENAMED_FROM),
    {0}};
static const struct darshan_quirk mpiio[] = {FEW_TIMESTAMPS(2, mpiio_MPIIO), {0}};
static const struct darshan_quirk stdio[] = {ABSENT(1, stdio_STDIO_FDOPENS, stdio_STDIO_FDOPENS), {0}};
static const struct darshan_quirk h5f[] = {
    FEW_TIMESTAMPS(1, h5f_H5F),
    ABSENT(2, h5f_H5F_FLUSHES, h5f_H5F_USE_MPIIO),
    ABSENT(2, h5f_H5F_F_META_TIME, h5f_H5F_F_META_TIME),
    {0}};
static const struct darshan_quirk h5d[] = {ABSENT(1, h5d_H5D_FILE_REC_ID, h5d_H5D_FILE_REC_ID), {0}};
static const struct darshan_quirk pnetcdf_file[] = {
    ABSENT(1, pnetcdf_file_PNETCDF_FILE_F_CLOSE_START_TIMESTAMP, pnetcdf_file_PNETCDF_FILE_F_OPEN_END_TIMESTAMP),
    ABSENT(2, pnetcdf_file_PNETCDF_FILE_CREATES, pnetcdf_file_PNETCDF_FILE_CREATES),
    STORED(2, pnetcdf_file_PNETCDF_FILE_OPENS, SUM_OF_TWO, 0),
    ABSENT(2, pnetcdf_file_PNETCDF_FILE_REDEFS, pnetcdf_file_PNETCDF_FILE_WAIT_FAILURES),
    ABSENT(2, pnetcdf_file_PNETCDF_FILE_F_WAIT_START_TIMESTAMP, pnetcdf_file_PNETCDF_FILE_F_WAIT_START_TIMESTAMP),
    ABSENT(2, pnetcdf_file_PNETCDF_FILE_F_WAIT_END_TIMESTAMP, pnetcdf_file_PNETCDF_FILE_F_WAIT_TIME),
    {0}};
static const struct darshan_quirk bgq[] = {STORED(1, bgq_BGQ_CSJOBID, AFTER_SPARE, 1), {0}};
static const struct darshan_quirk mdhim[] = {STORED(ALWAYS, mdhim_servers, ARRAY, mdhim_MDHIM_SERVERS), {0}};
static const struct darshan_quirk apmpi[] = {STORED(ALWAYS, apmpi_MPI_PROCESSOR_NAME, PADDED_TEXT, 128), {0}};
static const struct darshan_quirk dfs[] = {{ALWAYS, dfs_pool, dfs_container, DARSHAN_UUID}, {0}};
static const struct darshan_quirk daos[] = {{ALWAYS, daos_pool, daos_container, DARSHAN_UUID}, {0}};

const struct darshan_module darshan_modules[DARSHAN_KNOWN_SLOTS] = {
    {NULL},
    {"POSIX",        &TABLE_posix,        4, true,  posix, "heatmap:POSIX"},
    {"MPI-IO",       &TABLE_mpiio,        3, true,  mpiio, "heatmap:MPIIO"},
    {"H5F",          &TABLE_h5f,          3, true,  h5f},
    {"H5D",          &TABLE_h5d,          2, true,  h5d},
    {"PNETCDF_FILE", &TABLE_pnetcdf_file, 3, true,  pnetcdf_file},
    {"PNETCDF_VAR",  &TABLE_pnetcdf_var,  1, true},
    {"BG/Q",         &TABLE_bgq,          2, false, bgq},
    {"LUSTRE",       &TABLE_lustre,       2},
    {"STDIO",        &TABLE_stdio,        2, true,  stdio, "heatmap:STDIO"},
    {"DXT_POSIX",    &TABLE_dxt,          2},
    {"DXT_MPIIO",    &TABLE_dxt,          3},
    {"MDHIM",        &TABLE_mdhim,        1, false, mdhim},
    {"APXC",         &TABLE_apxc,         1},
    {"APMPI",        &TABLE_apmpi,        1, false, apmpi},
    {"HEATMAP",      &TABLE_heatmap,      1},
    {"DFS",          &TABLE_dfs,          1, true,  dfs,   "heatmap:DFS"},
    {"DAOS",         &TABLE_daos,         1, true,  daos,  "heatmap:DAOS"},
};

// clang-format on

static size_t stored_size(struct darshan_field field)
{
    switch (field.storing) {
    case DARSHAN_ABSENT:
    case DARSHAN_ARRAY:
        return 0;
    case DARSHAN_SUM_OF_TWO:
    case DARSHAN_UUID:
        return 16;
    case DARSHAN_PADDED_TEXT:
        return field.amount;
    default:
        return 8;
    }
}

void darshan_lay_out(const struct darshan_module *module, unsigned version, struct darshan_layout *out)
{
    unsigned end = pfl_mount_column(&pfl_schemas[*module->table]);
    memset(out->fields, 0, end * sizeof *out->fields);
    for (const struct darshan_quirk *quirk = module->quirks; quirk && quirk->until; quirk++)
        for (unsigned column = quirk->first; version <= quirk->until && column <= quirk->last; column++)
            out->fields[column] = (struct darshan_field){0, quirk->amount, quirk->storing};
    out->size = 0;
    for (unsigned column = 0; column < end; column++) {
        struct darshan_field *field = &out->fields[column];
        out->size += field->storing == DARSHAN_AFTER_SPARE ? field->amount * sizeof(uint64_t) : 0;
        field->offset = (uint16_t)out->size;
        out->size += column == RECORD_NAME ? 0 : stored_size(*field);
    }
}
