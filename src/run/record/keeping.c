#include "run/record/keeping.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/scan.h"
#include "run/record/runtimes.h"
#include "symbols/kept.h"
#include "table/schemas/common.h"

struct keeping {
    struct pfl_recording *recording;
    time_t began;
    int64_t origin_unix_ns;
};

static pfl_error *keep_map(const struct keeping *keeping, int64_t pid)
{
    const struct pfl_record_options *options = &keeping->recording->options;
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(process);
    pfl_buffer_set(&path, "/tmp/perf-%" PRId64 ".map", pid);
    pfl_buffer_set(&process, "/proc/%" PRId64, pid);
    TRY(pfl_buffer_check(path.failed ? &path : &process));
    struct stat status;
    // An older one was left by another process with this id.
    if (lstat(path.at, &status) != 0 || !S_ISREG(status.st_mode) ||
        (options->command && status.st_mtime < keeping->began))
        return NULL;
    bool is_ours = options->command && !options->no_runtime_options && !record_user_wants_maps();
    if (pfl_keep_map(path.at, keeping->origin_unix_ns, (uint32_t)pid) && is_ours && access(process.at, F_OK) != 0)
        unlink(path.at);
    return NULL;
}

static pfl_error *take_binaries(void *context, unsigned worker, const struct pfl_batch *batch)
{
    for (size_t i = 0; batch->schema->table == TABLE_binaries && i < batch->rows; i++) {
        struct binaries_row row = binaries_get(batch, i);
        if (!pfl_str_is(pfl_dict_str(batch->names, row.kind), "user") || !row.build_id.size)
            continue;
        SCOPED_BUFFER(detail); // The file that gave the names, which may be a debug file.
        pfl_keep_binary(pfl_dict_cstr(batch->names, row.path), pfl_buffer_set(&detail, "%.*s", STR_ARGS(row.detail)));
    }
    return NULL;
}

static pfl_error *keep_all(struct keeping *keeping, struct pfl_opened *opened, const struct pfl_job *job)
{
    const struct pfl_batch *tracks = opened->source->held.of[TABLE_tracks];
    keeping->origin_unix_ns = opened->source->origin_unix_ns;
    for (size_t i = 0; i < tracks->rows && keeping->origin_unix_ns != PFL_NULL_I64; i++) {
        struct tracks_row track = tracks_get(tracks, i);
        if (track.pid == track.tid && track.pid != PFL_NULL_I64)
            TRY(keep_map(keeping, track.pid));
    }
    struct pfl_request request = {.best_effort = true};
    request.columns[TABLE_binaries] =
        PFL_BIT(binaries_path) | PFL_BIT(binaries_kind) | PFL_BIT(binaries_build_id) | PFL_BIT(binaries_detail);
    return pfl_scan_again(opened, job, &request, &(struct pfl_consumer){keeping, take_binaries});
}

static pfl_error *open_and_keep(struct keeping *keeping, pfl_trace *trace)
{
    struct pfl_job job = pfl_job_begin(&trace->caller);
    struct pfl_opened *opened;
    TRY(pfl_source_acquire(trace, &job, 0, &opened));
    pfl_error *error = keep_all(keeping, opened, &job);
    pfl_source_release(trace, 0);
    return error;
}

void record_keep_names(struct pfl_recording *recording, const char *path, time_t began)
{
    struct pfl_open_options options = {.size = sizeof options, .no_inline = true};
    pfl_trace *trace = NULL;
    pfl_error *error = pfl_trace_create((const char *[]){path, NULL}, &options, &trace);
    if (!error) {
        error = open_and_keep(&(struct keeping){recording, began}, trace);
        pfl_trace_release(trace);
    }
    pfl_error_free(error);
    pfl_trim_kept();
}
