// The files in which runtimes name the code that they generate: perf-PID.map, and jitdump.
#include <inttypes.h>
#include <time.h>
#include <unistd.h>

#include "base/lines.h"
#include "formats/perf/recording.h"
#include "symbols/kept.h"

static const struct pfl_loss_kind bad_lines = {
    "bad_line", "a line of a perf map was skipped", "lines of perf maps were skipped",
    "each needs a start and a size in hex, then a name, separated by blanks", false};
static const struct pfl_loss_kind unreadable = {
    "unreadable_symbols", "a file of JIT symbols could not be read to its end",
    "files of JIT symbols could not be read to their end",
    "some generated code has no names; copy the file again, with permission to read it", false};

enum { JITDUMP_MAGIC = 0x4a695444, JITDUMP_HEADER_SIZE = 40, RECORD_HEADER_SIZE = 16, LONGEST_LOAD = 4096 };
enum { CODE_LOAD = 0, CODE_MOVE = 1, OWN_CLOCK = 1 };

struct jit_file {
    struct perf_recording *recording;
    const struct pfl_job *job;
    struct pfl_buffer path;
    struct perf_change change; /**< What all of its functions have in common. */
};

static pfl_error *read_perf_map(struct jit_file *file)
{
    SCOPED(pfl_lines_free) struct pfl_lines lines = {0};
    SCOPED_INPUT(input);
    TRY(pfl_store_open(file->recording->source->settings->store, file->path.at, &input));
    TRY(pfl_lines_load(&input, &lines));
    for (struct pfl_str line; pfl_lines_next(&lines, &line);) {
        TRY(pfl_check_turn(file->job, file->change.when.place));
        uint64_t size;
        file->change.when.place++; // A later line stands for code that replaced an earlier one's.
        if (pfl_parse_hex(pfl_take_word(&line), &file->change.mapping.start) &&
            pfl_parse_hex(pfl_take_word(&line), &size) && line.size)
            TRY(perf_add_jit_function(file->recording, file->change, size, line));
        else
            TRY(pfl_lose(&file->recording->source->losses, &bad_lines, 1, "%s, line %zu", file->path.at, lines.number));
    }
    return NULL;
}

static pfl_error *take_jit_record(struct jit_file *file, uint32_t type, struct cursor *in, struct pfl_map *names)
{
    struct perf_recording *recording = file->recording;
    TRY(pfl_job_check(file->job));
    take_bytes(in, type == CODE_LOAD ? 16 : 24); // pid, tid, the address in the file's terms; for a move, the old one.
    file->change.mapping.start = take64(in);
    uint64_t size = take64(in), index = take64(in);
    uint32_t moved = pfl_map_get(names, 0, index);
    if (in->overrun || (type == CODE_MOVE && moved == PFL_NONE))
        return NULL;
    pfl_name name = moved;
    if (type == CODE_LOAD) {
        TRY(pfl_intern(&recording->source->names, take_padded(in, cursor_left(in)), &name));
        TRY(pfl_map_put(names, 0, index, name));
    }
    file->change.when.place++;
    return perf_add_jit_function(recording, file->change, size, pfl_dict_str(&recording->source->names, name));
}

// Its times can be used only if perf was told to use the same clock (-k mono). Otherwise the last load stands.
static pfl_error *read_jitdump(struct jit_file *file)
{
    SCOPED_INPUT(input);
    uint8_t bytes[LONGEST_LOAD];
    TRY(pfl_store_open(file->recording->source->settings->store, file->path.at, &input));
    TRY(pfl_input_read(&input, 0, bytes, JITDUMP_HEADER_SIZE, "the header"));
    bool big = load32(bytes, true) == JITDUMP_MAGIC;
    uint64_t offset = load32(bytes + 8, big);
    if (load32(bytes, big) != JITDUMP_MAGIC || offset < JITDUMP_HEADER_SIZE)
        return pfl_corrupt(input.path, 0, "this is not a jitdump file");
    const struct perf_event *event = &file->recording->events.list.at[0];
    bool timed = file->recording->ordered_by_time && perf_event_has(event, FLAG_OWN_CLOCK) &&
                 event->clock == CLOCK_MONOTONIC && !(load64(bytes + 32, big) & OWN_CLOCK);
    SCOPED_MAP(names);
    while (offset < input.size) {
        size_t count = MAX(MIN(input.size - offset, sizeof bytes), RECORD_HEADER_SIZE);
        TRY(pfl_input_read(&input, offset, bytes, count, "a record"));
        uint32_t type = load32(bytes, big), size = load32(bytes + 4, big);
        if (size < RECORD_HEADER_SIZE)
            return pfl_corrupt(input.path, offset, "no record has %" PRIu32 " bytes", size);
        TRY(pfl_input_require(&input, offset, size, "a record"));
        file->change.when.time = timed ? load64(bytes + 8, big) : 0;
        struct cursor body = cursor_over(bytes + RECORD_HEADER_SIZE, MIN(size, count) - RECORD_HEADER_SIZE, big);
        if (type == CODE_LOAD || type == CODE_MOVE)
            TRY(take_jit_record(file, type, &body, &names));
        offset += size;
    }
    return NULL;
}

// Tries --symfs with the whole path and with the name alone, then the recording's folder, then the path `here`,
// unless that is a phone's.
static pfl_error *read_first_found(struct jit_file *file, uint32_t pid, const char *path, const char *here,
                                   pfl_error *(*reader)(struct jit_file *))
{
    struct pfl_source *source = file->recording->source;
    const char *symfs = pfl_symbols_symfs(source->settings->symbols), *name = pfl_base_name(path),
               *own = source->input.path;
    for (int turn = symfs ? 0 : 2; turn < (file->recording->simpleperf.is_recorder ? 3 : 4); turn++) {
        if (turn < 2)
            pfl_buffer_set(&file->path, "%s%s%s", symfs, turn ? "/" : "", turn ? name : path);
        else
            pfl_buffer_set(&file->path, "%.*s%s", turn == 2 ? (int)(pfl_base_name(own) - own) : 0, own,
                           turn == 2 ? name : here);
        TRY(pfl_buffer_check(&file->path));
        if (!pfl_store_find(source->settings->store, file->path.at) && access(file->path.at, F_OK) != 0)
            continue;
        file->change = (struct perf_change){.when.place = file->change.when.place, .kind = CHANGE_JIT_MAP, .pid = pid};
        TRY(perf_add_binary(file->recording, pfl_buffer_str(&file->path), (struct pfl_str){0}, BINARY_JIT,
                            &file->change.mapping.binary));
        pfl_error *error = reader(file);
        if (!error || !pfl_error_blames_input(error))
            return error;
        pfl_error *outcome = pfl_lose(&source->losses, &unreadable, 1, "%s", error->message);
        pfl_error_free(error);
        return outcome;
    }
    return NULL;
}

// What `record` has kept is of this very process, while /tmp may have the map of a later one with its id.
static pfl_error *read_map_of(struct jit_file *file, uint32_t pid)
{
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(kept);
    int64_t origin = file->recording->source->origin_unix_ns;
    bool is_kept = origin != PFL_NULL_I64 && pfl_kept_map_path(&kept, origin, pid) && access(kept.at, F_OK) == 0;
    pfl_buffer_set(&path, "/tmp/perf-%" PRIu32 ".map", pid);
    TRY(pfl_buffer_check(kept.failed ? &kept : &path));
    return read_first_found(file, pid, path.at, is_kept ? kept.at : path.at, read_perf_map);
}

static bool is_jitdump(const char *path)
{
    const char *name = pfl_base_name(path);
    return strncmp(name, "jit-", 4) == 0 && pfl_str_ends(pfl_cstr(name), ".dump");
}

// Runtimes map their jitdump file, so that the recording names it. A perf map is known only by the process's id.
static pfl_error *read_all(struct jit_file *file)
{
    struct perf_recording *recording = file->recording;
    const struct pfl_dict *names = &recording->source->names;
    size_t count = recording->history.changes.count;
    SCOPED_MAP(tried);
    for (int dumps = 0; dumps < 2; dumps++) {
        for (size_t i = 0; i < count; i++) {
            struct perf_change change = recording->history.changes.at[i];
            if (change.kind != (dumps ? CHANGE_MAP : CHANGE_SEEN))
                continue;
            pfl_name path = dumps ? recording->binaries.at[change.mapping.binary].path : 0;
            if ((dumps && !is_jitdump(pfl_dict_cstr(names, path))) || pfl_map_get(&tried, path, change.pid) != PFL_NONE)
                continue;
            TRY(pfl_job_check(file->job));
            TRY(pfl_map_put(&tried, path, change.pid, 0));
            if (dumps)
                TRY(read_first_found(file, change.pid, pfl_dict_cstr(names, path), pfl_dict_cstr(names, path),
                                     read_jitdump));
            else
                TRY(read_map_of(file, change.pid));
        }
    }
    return NULL;
}

pfl_error *perf_read_jit_files(struct perf_recording *recording, const struct pfl_job *job)
{
    struct jit_file file = {.recording = recording, .job = job};
    pfl_error *error = read_all(&file);
    pfl_buffer_free(&file.path);
    return error;
}
