// Tells by inodes and times whether the file at a recorded path is the one that ran, where no build id can.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "formats/perf/recording.h"

#define NS_PER_SECOND INT64_C(1000000000)
/** A file server's clock may be ahead of the recorder's. */
#define CLOCK_SLACK (2 * NS_PER_SECOND)

#define NO_ID ", and there is no build id to check it by"

static bool is_from_this_host(const struct perf_recording *recording)
{
    struct pfl_str host = pfl_source_noted(recording->source, "host");
    struct utsname own;
    return !host.size || (uname(&own) == 0 && pfl_str_is(host, own.nodename));
}

// What perf makes up, from /proc or for JIT code, has generation 0 or 1.
static bool generations_differ(uint32_t a, uint32_t b)
{
    return a > 1 && b > 1 && a != b;
}

// `*index` is the binary of the first file at the path, and becomes that of this one.
static pfl_error *find_later_build(struct perf_recording *recording, struct perf_mapped_file file, uint32_t *index)
{
    uint32_t first = *index;
    uint64_t key = file.inode ^ (uint64_t)file.generation << 32;
    *index = pfl_map_get(&recording->later_builds, first, key);
    if (*index != PFL_NONE)
        return NULL;
    *index = (uint32_t)recording->binaries.count;
    struct perf_binary *binary = &recording->binaries.at[first];
    recording->binaries.at[binary->last_build ? binary->last_build : first].superseded = true;
    binary->last_build = *index;
    struct perf_binary build = {binary->path, binary->module, .code_offset = UINT64_MAX, .listed_as = *index};
    TRY(VEC_PUSH(&recording->binaries, build));
    return pfl_map_put(&recording->later_builds, first, key, *index);
}

pfl_error *perf_note_mapped_file(struct perf_recording *recording, struct perf_mapped_file file, uint32_t *index)
{
    struct perf_binary *binary = &recording->binaries.at[*index];
    bool is_other = binary->file.inode != file.inode || generations_differ(binary->file.generation, file.generation);
    if (is_other && binary->file.inode && file.inode && binary->file.device == file.device &&
        binary->kind == BINARY_FILE && !recording->simpleperf.is_recorder && is_from_this_host(recording))
        TRY(find_later_build(recording, file, index));
    binary = &recording->binaries.at[*index];
    file.time = binary->file.inode ? MIN(file.time, binary->file.time) : file.time;
    file.generation = file.generation ? file.generation : binary->file.generation;
    binary->file = file;
    return NULL;
}

static int64_t time_of(struct statx_timestamp time)
{
    return pfl_file_time((struct timespec){time.tv_sec, time.tv_nsec});
}

// The recording was whole by the time that its archive, or the file on stdin, was written.
static int64_t holder_written(const char *path)
{
    struct stat status;
    bool found = strcmp(path, "<stdin>") == 0 && fstat(STDIN_FILENO, &status) == 0;
    SCOPED_FREE char *holder = strdup(path);
    for (char *slash; holder && !found && (slash = strrchr(holder, '/'));) {
        *slash = '\0';
        found = (strcmp(holder, "<stdin>") == 0 ? fstat(STDIN_FILENO, &status) : stat(holder, &status)) == 0;
    }
    return found && S_ISREG(status.st_mode) ? pfl_file_time(status.st_mtim) : INT64_MAX;
}

void perf_note_origin(struct perf_recording *recording)
{
    struct statx status;
    bool is_file =
        statx(AT_FDCWD, recording->source->input.path, 0, STATX_TYPE | STATX_MTIME | STATX_BTIME, &status) == 0 &&
        S_ISREG(status.stx_mode);
    recording->created = is_file && (status.stx_mask & STATX_BTIME) ? time_of(status.stx_btime) : INT64_MAX;
    recording->written = is_file ? time_of(status.stx_mtime) : holder_written(recording->source->input.path);
    recording->from_this_host = is_from_this_host(recording);
}

// The recording's own file has a later time once it is copied, so its wall clock is better, if it has one.
static int64_t mapped_by(const struct perf_recording *recording, const struct perf_binary *binary)
{
    int64_t origin = recording->source->origin_unix_ns, mapped;
    int64_t time = binary->file.time ? (int64_t)binary->file.time : recording->first_sample;
    bool made_by_inject = binary->file.generation == 1;
    if (origin == PFL_NULL_I64 || time <= 0 || made_by_inject || __builtin_add_overflow(origin, time, &mapped) ||
        mapped > INT64_MAX - CLOCK_SLACK)
        return recording->written;
    return MIN(mapped + CLOCK_SLACK, MAX(mapped, recording->written));
}

const char *perf_why_rebuilt(const struct perf_recording *recording, const struct perf_binary *binary,
                             const struct pfl_module *module)
{
    if (!module->at_recorded_path)
        return NULL;
    const struct pfl_file_identity *found = &module->mapped.identity;
    bool same_inode = binary->file.inode == found->inode;
    // Another host has its own inodes and times, unless it shares the file system.
    if (!recording->from_this_host && !same_inode)
        return NULL;
    bool is_other_file = same_inode ? generations_differ(binary->file.generation, found->generation)
                                    : binary->file.inode && !found->is_overlaid;
    if (binary->build_id)
        return is_other_file && found->changed > recording->created && found->changed <= recording->written
                   ? "it was replaced during the recording, and perf took the build id from the new file"
                   : NULL;
    if (is_other_file)
        return "another file has taken its path" NO_ID;
    return found->changed > mapped_by(recording, binary) ? "the file was changed after it ran" NO_ID : NULL;
}
