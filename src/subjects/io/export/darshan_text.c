#include "subjects/io/export/darshan_text.h"

#include <inttypes.h>
#include <time.h>

// In local time, as ctime() gives it.
static void put_time(struct pfl_buffer *out, const char *key, int64_t seconds)
{
    char text[32];
    struct tm parts;
    bool known = localtime_r(&(time_t){seconds}, &parts) && parts.tm_year >= 0 && parts.tm_year < 8000 &&
                 asctime_r(&parts, text);
    pfl_putf(out, "# %s: %" PRId64 "\n# %s_asci: %s", key, seconds, key, known ? text : "unknown\n");
}

static void put_pairs(struct pfl_buffer *out, struct pfl_str pairs)
{
    for (size_t start = 0, end; start < pairs.size; start = end + 1) {
        const char *line = pairs.at + start, *newline = memchr(line, '\n', pairs.size - start);
        end = newline ? (size_t)(newline - pairs.at) : pairs.size;
        const char *equals = memchr(line, '=', end - start);
        if (equals)
            pfl_putf(out, "# metadata: %.*s = %.*s\n", (int)(equals - line), line, (int)(pairs.at + end - equals - 1),
                     equals + 1);
    }
}

static void put_regions(struct pfl_buffer *out, const struct io_logs_row *job, const struct pfl_batch *modules)
{
    pfl_putf(out,
             "\n# log file regions\n# header: %" PRId64 " bytes (uncompressed)\n# job data: %" PRId64
             " bytes (compressed)\n# record table: %" PRId64 " bytes (compressed)\n",
             job->header_bytes, job->job_bytes, job->name_bytes);
    for (size_t i = 0; i < modules->rows; i++) {
        struct io_modules_row row = io_modules_get(modules, i);
        if (row.module.at)
            pfl_putf(out, "# %.*s module", STR_ARGS(row.module));
        else
            pfl_putf(out, "# <UNKNOWN> module (id %" PRIu32 ")", row.slot);
        pfl_putf(out, ": %" PRId64 " bytes (compressed), ver=%" PRId64 "\n", row.bytes, row.version);
    }
}

void pfl_darshan_put_header(struct pfl_buffer *out, const struct pfl_source *source)
{
    struct io_logs_row job = io_logs_get(source->held.of[TABLE_io_logs], 0);
    pfl_putf(out, "# darshan log version: %.*s\n# compression method: %.*s\n# exe: %.*s\n", STR_ARGS(job.version),
             STR_ARGS(job.compression), STR_ARGS(job.exe));
    pfl_putf(out, "# uid: %" PRId64 "\n# jobid: %" PRId64 "\n", job.uid, job.jobid);
    put_time(out, "start_time", job.start_time_sec);
    put_time(out, "end_time", job.end_time_sec);
    pfl_putf(out, "# nprocs: %" PRId64 "\n# run time: ", job.nprocs);
    pfl_put_fixed(out, job.run_time, 4);
    pfl_putc(out, '\n');
    put_pairs(out, job.pairs);
    put_regions(out, &job, source->held.of[TABLE_io_modules]);
    pfl_puts(out, "\n# mount points and their types\n");
    const struct pfl_batch *mounts = source->held.of[TABLE_mounts];
    for (size_t i = 0; i < mounts->rows; i++)
        pfl_putf(out, "# mount entry:\t%s\t%s\n", pfl_dict_cstr(&source->names, mounts_of(mounts).mount[i]),
                 pfl_dict_cstr(&source->names, mounts_of(mounts).fs_type[i]));
}

void pfl_darshan_put_banner(struct pfl_buffer *out, struct io_modules_row module)
{
    pfl_putf(out, "\n# %.*s module data\n", STR_ARGS(module.module));
    if (module.partial)
        pfl_putf(out,
                 "# *WARNING*: %.*s has incomplete data. It ran out of room for records, so totals are lower bounds.\n",
                 STR_ARGS(module.module));
}

struct pfl_darshan_mount pfl_darshan_mount_of(const struct pfl_source *source, struct pfl_str name)
{
    const struct pfl_batch *mounts = source->held.of[TABLE_mounts];
    for (size_t i = 0; name.at && i < mounts->rows; i++) {
        struct pfl_str point = pfl_dict_str(&source->names, mounts_of(mounts).mount[i]);
        if (point.size <= name.size && (!point.size || (point.at[point.size - 1] == name.at[point.size - 1] &&
                                                        memcmp(point.at, name.at, point.size) == 0)))
            return (struct pfl_darshan_mount){point, pfl_dict_str(&source->names, mounts_of(mounts).fs_type[i])};
    }
    return (struct pfl_darshan_mount){pfl_cstr("UNKNOWN"), pfl_cstr("UNKNOWN")};
}

pfl_error *pfl_darshan_scan(struct pfl_exporting *exporting, pfl_table_bits tables,
                            pfl_error *(*take)(void *context, unsigned worker, const struct pfl_batch *batch),
                            void *context)
{
    struct pfl_request request = {0};
    for (pfl_table table = 0; table < pfl_table_count; table++)
        request.columns[table] = pfl_tables_have(tables, table) ? PFL_ALL_COLUMNS : 0;
    pfl_losses_free(&exporting->losses); // The last scan tells them all.
    return pfl_scan_source(exporting->opened, exporting->job, &request, &(struct pfl_consumer){context, take},
                           &exporting->losses);
}
