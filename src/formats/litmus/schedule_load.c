// Reads the files of a schedule whole, since a release may be written any time ahead of its own.
#include <inttypes.h>

#include "base/bytes.h"
#include "base/long_work.h"
#include "formats/litmus/run.h"
#include "formats/litmus/schedule.h"

enum { SIZE = sizeof(struct st_record), BLOCK = 2048, FEWEST_UNNAMED = 3, JOB_BITS = 24 };

#define MINUTE UINT64_C(60000000000)

static const struct pfl_loss_kind unknown = {
    "unknown_records", "a record of unknown type was left out", "records of unknown type were left out",
    "a modified kernel may write them; if yours is not, copy the trace again", false};
static const struct pfl_loss_kind no_exec_times = {"no_exec_times", "completions carry no execution time", NULL,
                                                   "kernels before 2016.1 do not record it, so `exec_time` is null",
                                                   true};

struct loading {
    struct pfl_source *source;
    struct st_schedule *schedule;
    struct pfl_meter meter;
    uint64_t records, system_release;
    bool old_release, new_release;
};

static bool is_plausible(const uint8_t *at)
{
    uint32_t job = MIN(load32(at + 4, false), load32(at + 4, true));
    bool of_system = at[0] == ST_ACTION || at[0] == ST_SYS_RELEASE;
    return at[0] >= ST_NAME && at[0] <= ST_NP_EXIT && !(job >> JOB_BITS) && (load16(at + 2, false) || of_system);
}

bool st_looks_right(struct pfl_str head, bool usual_name)
{
    const uint8_t *first = (const uint8_t *)head.at;
    size_t count = head.size / SIZE, good = 0;
    bool varied = false;
    for (const uint8_t *at = first; at < first + count * SIZE; at += SIZE) {
        good += is_plausible(at) && (usual_name || at[1] == first[1]);
        varied |= at[0] != first[0];
    }
    if (usual_name)
        return good * 2 >= count;
    return count >= FEWEST_UNNAMED && good * 100 >= count * 95 && varied;
}

// Job numbers are small, and times far from their limit.
static bool is_big_endian(const struct st_record *records, size_t count)
{
    int64_t votes = 0;
    for (size_t i = 0; i < count; i++) {
        votes += ORDER(records[i].job, __builtin_bswap32(records[i].job));
        votes += records[i].type > ST_PARAM ? ORDER(records[i].time, __builtin_bswap64(records[i].time)) : 0;
    }
    return votes > 0;
}

static pfl_error *find_task(struct st_schedule *schedule, uint16_t pid, struct st_task **out)
{
    if (!schedule->task_of[pid]) {
        struct tasks_row row = {pid, .cost = PFL_NULL_I64, .period = PFL_NULL_I64, .phase = PFL_NULL_I64,
                                .partition = PFL_NONE};
        TRY(VEC_PUSH(&schedule->tasks, (struct st_task){row, .first_time = UINT64_MAX}));
        schedule->task_of[pid] = (uint32_t)schedule->tasks.count;
    }
    *out = st_task_of(schedule, pid);
    return NULL;
}

static pfl_error *describe_task(struct pfl_source *source, struct st_task *task, unsigned type, struct cursor in)
{
    task->described = true;
    if (type == ST_NAME)
        return pfl_intern(&source->names, take_padded(&in, cursor_left(&in)), &task->row.program);
    task->row.cost = take32(&in);
    task->row.period = take32(&in);
    task->row.phase = take32(&in);
    task->row.partition = take8(&in);
    return NULL;
}

// Up to 2011.1 the release of the task system had the type that ACTION has now.
static void take_system_record(struct loading *loading, struct st_record record)
{
    bool old = record.type == ST_ACTION && record.data >= record.time && record.data - record.time < MINUTE;
    if (record.type == ST_SYS_RELEASE || (old && !loading->new_release))
        loading->system_release = record.data;
    loading->new_release |= record.type == ST_SYS_RELEASE;
    loading->old_release |= old;
}

static pfl_error *take_record(struct loading *loading, const struct st_record *stored, bool big_endian)
{
    struct st_schedule *schedule = loading->schedule;
    struct st_record record = {stored->type,
                               stored->cpu,
                               load16(&stored->pid, big_endian),
                               load32(&stored->job, big_endian),
                               load64(&stored->time, big_endian),
                               load64(&stored->data, big_endian)};
    if (big_endian && record.type == ST_COMPLETION) // Bit fields start at the top there.
        record.data = record.data << 1 | record.data >> 63;
    schedule->has_cpu[record.cpu] = true;
    if (record.type > ST_PARAM)
        schedule->first_time = MIN(schedule->first_time, (int64_t)MIN(record.time, INT64_MAX));
    if (!record.pid) {
        take_system_record(loading, record);
        return NULL;
    }
    struct st_task *task;
    TRY(find_task(schedule, record.pid, &task));
    if (record.type <= ST_PARAM) {
        size_t header = offsetof(struct st_record, time);
        return describe_task(loading->source, task, record.type,
                             cursor_over((const char *)stored + header, SIZE - header, big_endian));
    }
    task->first_time = MIN(task->first_time, record.time);
    return record.type == ST_ASSIGNED || record.type > ST_RESUME ? NULL : VEC_PUSH(&schedule->records, record);
}

static pfl_error *load_file(struct loading *loading, const struct pfl_input *file)
{
    struct st_record block[BLOCK];
    uint64_t total = file->size / SIZE;
    bool big_endian = false;
    TRY(litmus_check_end(loading->source, file, SIZE));
    for (uint64_t first = 0; first < total; first += BLOCK) {
        size_t count = MIN(total - first, BLOCK);
        TRY(pfl_input_read(file, first * SIZE, block, count * SIZE, "the records"));
        big_endian = first ? big_endian : is_big_endian(block, count);
        for (size_t i = 0; i < count; i++) {
            if (block[i].type >= ST_NAME && block[i].type <= ST_NP_EXIT)
                TRY(take_record(loading, &block[i], big_endian));
            else
                TRY(pfl_lose(&loading->source->losses, &unknown, 1, "%s: byte %" PRIu64 ": type %u", file->path,
                             (first + i) * SIZE, block[i].type));
        }
        TRY(pfl_meter_advance(&loading->meter, count));
    }
    loading->records += total;
    return NULL;
}

static pfl_error *load_part(struct loading *loading, const char *path)
{
    SCOPED_INPUT(file);
    TRY(pfl_source_open_file(loading->source, loading->meter.job, path, &file));
    return load_file(loading, &file);
}

// At one instant, a job is released before it runs, and a task leaves a CPU before any takes one.
static int by_time(const void *left, const void *right)
{
    static const uint8_t turns[] = {[ST_RELEASE] = 0, [ST_COMPLETION] = 1,  [ST_BLOCK] = 2,
                                    [ST_RESUME] = 3,  [ST_SWITCH_AWAY] = 4, [ST_SWITCH_TO] = 5};
    const struct st_record *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(turns[a->type], turns[b->type]);
}

static int by_first_record(const void *left, const void *right)
{
    const struct st_task *a = left, *b = right;
    int order = ORDER(a->described ? 0 : a->first_time, b->described ? 0 : b->first_time);
    return order ? order : ORDER(a->row.pid, b->row.pid);
}

static pfl_error *list_tasks(struct pfl_source *source, struct st_schedule *schedule)
{
    VEC_SORT(&schedule->tasks, by_first_record);
    for (uint32_t i = 0; i < schedule->tasks.count; i++) {
        struct tasks_row *row = &schedule->tasks.at[i].row;
        schedule->task_of[row->pid] = i + 1;
        TRY(pfl_internf(&source->names, &row->name, "%s/%" PRId64,
                        row->program ? pfl_dict_cstr(&source->names, row->program) : "unknown", row->pid));
    }
    return NULL;
}

// Old kernels leave the field as it was in the buffer: zero, or an earlier record's deadline or name.
static pfl_error *check_exec_times(const struct loading *loading)
{
    struct st_schedule *schedule = loading->schedule;
    const struct st_record *records = schedule->records.at;
    size_t count = schedule->records.count, completions = 0, zero = 0, impossible = 0;
    for (size_t i = 0; i < count; i++) {
        if (records[i].type != ST_COMPLETION)
            continue;
        completions++;
        zero += records[i].data / 2 == 0;
        impossible += records[i].data / 2 > records[count - 1].time - records[0].time + MINUTE;
    }
    schedule->has_exec_times =
        (loading->new_release || !loading->old_release) && zero < completions && impossible * 10 < completions;
    return pfl_lose(&loading->source->losses, &no_exec_times, completions && !schedule->has_exec_times, "%s", "");
}

pfl_error *st_load(struct pfl_source *source, const struct pfl_job *job, struct st_schedule *schedule)
{
    struct loading loading = {source, schedule, {job, "reading", source->input.path, 0, 0}};
    schedule->first_time = INT64_MAX;
    TRY(load_file(&loading, &source->input));
    for (size_t i = 0; i < source->part_count; i++)
        TRY(pfl_salvage(&source->losses, source->settings->options.salvage, load_part(&loading, source->parts[i])));
    TRY(VEC_LONG_SORT(job, &schedule->records, by_time));
    TRY(list_tasks(source, schedule));
    TRY(check_exec_times(&loading));

    SCOPED_BUFFER(text);
    TRY(pfl_source_note(source, "files", pfl_cstr(pfl_buffer_set(&text, "%zu", source->part_count + 1))));
    if (loading.old_release || loading.new_release)
        TRY(pfl_source_note(source, "system_release_ns",
                            pfl_cstr(pfl_buffer_set(&text, "%" PRIu64, loading.system_release))));
    return litmus_note_records(source, loading.records);
}
