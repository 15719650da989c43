// The job record: who ran what and when, the log's own pairs, and the mount table.
#include <inttypes.h>

#include "base/number.h"
#include "formats/darshan/log.h"

/** Darshan writes at most 4 KiB. */
enum { LONGEST_JOB = 64 << 10, PAIRS_SIZE = 1024, MOST_RANKS = 1 << 22 };

#define LATEST_SECOND (INT64_MAX / 1000000000 - 1)

struct gathering {
    const struct darshan_region *region;
    struct pfl_buffer *bytes;
};

static pfl_error *gather(void *context, struct cursor *in, size_t *need)
{
    const struct gathering *gathering = context;
    size_t size = cursor_left(in);
    if (gathering->bytes->size + size > LONGEST_JOB)
        return pfl_corrupt(gathering->region->input->path, gathering->region->offset,
                           "the job record inflates to more than 64 KiB");
    pfl_put(gathering->bytes, take_bytes(in, size), size);
    return pfl_buffer_check(gathering->bytes);
}

// Takes the text up to a separator, and the separator.
static struct pfl_str take_until(struct pfl_str *text, char separator)
{
    const char *found = memchr(text->at, separator, text->size);
    struct pfl_str taken = {text->at, found ? (size_t)(found - text->at) : text->size};
    size_t used = taken.size + (found != NULL);
    *text = (struct pfl_str){text->at + used, text->size - used};
    return taken;
}

struct mount {
    struct pfl_str point, type;
};

static int longest_first(const void *left, const void *right)
{
    const struct mount *a = left, *b = right;
    int order = ORDER(b->point.size, a->point.size);
    return order ? order : ORDER(a->point.at, b->point.at);
}

static pfl_error *list_mounts(struct pfl_source *source, struct pfl_str text)
{
    SCOPED_VEC VEC(struct mount) mounts = {0};
    while (text.size) {
        struct pfl_str line = take_until(&text, '\n'), type = take_until(&line, '\t');
        if (line.size)
            TRY(VEC_PUSH(&mounts, (struct mount){line, type}));
    }
    VEC_SORT(&mounts, longest_first);
    for (size_t i = 0; i < mounts.count; i++) {
        struct mounts_row row;
        TRY(pfl_intern(&source->names, mounts.at[i].point, &row.mount));
        TRY(pfl_intern(&source->names, mounts.at[i].type, &row.fs_type));
        TRY(mounts_add(source->held.of[TABLE_mounts], row));
    }
    return NULL;
}

static pfl_error *note_job(struct pfl_source *source, const struct io_logs_row *job)
{
    struct pfl_batch *metadata = source->held.of[TABLE_metadata];
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {{"uid", job->uid},
                   {"jobid", job->jobid},
                   {"nprocs", job->nprocs},
                   {"start_time", job->start_time_sec},
                   {"end_time", job->end_time_sec}};
    char text[PFL_NUMBER_SIZE];
    TRY(metadata_add(metadata, (struct metadata_row){pfl_cstr("exe"), job->exe}));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        TRY(pfl_source_note(source, numbers[i].key,
                            (struct pfl_str){text, (size_t)(pfl_format_i64(text, numbers[i].value) - text)}));
    TRY(pfl_source_note(source, "log_version", job->version));
    TRY(pfl_source_note(source, "compression", job->compression));
    for (struct pfl_str pairs = job->pairs; pairs.size;) {
        struct pfl_str value = take_until(&pairs, '\n'), key = take_until(&value, '=');
        if (value.at > key.at + key.size)
            TRY(metadata_add(metadata, (struct metadata_row){key, value}));
    }
    return NULL;
}

static struct io_logs_row take_job(struct cursor *in, const struct darshan_log *log)
{
    static const char *const compressions[] = {"ZLIB", "BZIP2", "NONE"};
    bool precise = log->minor >= 41;
    struct io_logs_row job = {.version = pfl_cstr(log->version),
                              .compression = pfl_cstr(compressions[log->job_region.compression]),
                              .header_bytes = (int64_t)log->header_size,
                              .job_bytes = (int64_t)log->job_region.size,
                              .name_bytes = (int64_t)log->name_region.size};
    job.uid = (int64_t)take64(in);
    job.start_time_sec = (int64_t)take64(in);
    job.start_time_nsec = precise ? (int64_t)take64(in) : 0;
    job.end_time_sec = (int64_t)take64(in);
    job.end_time_nsec = precise ? (int64_t)take64(in) : 0;
    job.nprocs = (int64_t)take64(in);
    job.jobid = (int64_t)take64(in);
    job.pairs = take_padded(in, PAIRS_SIZE);
    job.run_time = (double)(job.end_time_sec - job.start_time_sec + !precise) +
                   (double)(job.end_time_nsec - job.start_time_nsec) / 1e9;
    return job;
}

static pfl_error *check_options(struct pfl_source *source, const struct io_logs_row *job)
{
    bool has_job, has_user;
    TRY(darshan_is_listed(source->settings->options.job, "--job", job->jobid, &has_job));
    TRY(darshan_is_listed(source->settings->options.uid, "--uid", job->uid, &has_user));
    source->excluded = !has_job || !has_user;
    return NULL;
}

pfl_error *darshan_read_job(struct pfl_source *source, const struct pfl_job *job, struct darshan_log *log)
{
    const struct darshan_region *region = &log->job_region;
    SCOPED_BUFFER(bytes);
    TRY(pfl_input_require(&source->input, region->offset, region->size, region->what));
    SCOPED(darshan_rooms_free) struct darshan_rooms rooms = DARSHAN_NO_ROOMS;
    TRY(darshan_unpack_all(region, job, &rooms, (struct darshan_sink){&(struct gathering){region, &bytes}, gather}));
    struct cursor in = cursor_over(pfl_buffer_str(&bytes).at, bytes.size, region->big_endian);
    struct io_logs_row row = take_job(&in, log);
    if (in.overrun)
        return pfl_corrupt(source->input.path, region->offset, "the job record has only %zu bytes", bytes.size);
    if (row.nprocs < 1 || row.nprocs > MOST_RANKS)
        return pfl_corrupt(source->input.path, region->offset,
                           "the job record claims %" PRId64 " ranks; from 1 to %d are read", row.nprocs, MOST_RANKS);
    TRY(check_options(source, &row));
    if (source->excluded)
        return NULL;
    log->ranks = row.nprocs;
    if (row.start_time_sec > 0 && row.start_time_sec < LATEST_SECOND && (uint64_t)row.start_time_nsec < 1000000000)
        source->origin_unix_ns = row.start_time_sec * 1000000000 + row.start_time_nsec;
    struct pfl_str text = take_padded(&in, cursor_left(&in));
    row.exe = take_until(&text, '\n');
    TRY(pfl_intern(&source->names, row.version, &source->version));
    TRY(io_logs_add(source->held.of[TABLE_io_logs], row));
    TRY(note_job(source, &row));
    return list_mounts(source, text);
}
