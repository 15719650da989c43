// sched_trace schedules behind the reader contract. The files of one run are a source, with a single partition.
#include "formats/litmus/schedule.h"

#include "formats/litmus/litmus.h"
#include "formats/litmus/run.h"
#include "formats/litmus/timestamp.h"
#include "import/tracks.h"

#define USUAL_NAME "@(st[-_]*.bin|schedule_*.bin)"

static const struct pfl_loss_kind lost_releases = {"lost_releases", "a job lacks its release",
                                                   "jobs lack their release",
                                                   "they are not in `jobs`, so misses may hide there; the scheduler "
                                                   "may not trace every release, or the buffer overflowed",
                                                   false};
static const struct pfl_loss_kind lost_switches = {
    "lost_switches", "a context switch is missing", "context switches are missing",
    "slices and preemptions are too few; raise CONFIG_SCHED_TASK_TRACE_SHIFT", false};

static const struct pfl_loss_kind missing_cpus = {
    "missing_cpus", "a CPU has no file", "CPUs have no file",
    "jobs that ran there are incomplete; put all files of the run in one folder, and name that", false};

static bool guess(const char *path, struct pfl_str head)
{
    return st_looks_right(head, litmus_is_named(path, USUAL_NAME)) && !litmus_is_text(head);
}

// The stem less its `_cpu=N`, or less the number that ends it, unless that is the value of a key.
static void put_run_name(struct pfl_buffer *out, const char *path)
{
    struct pfl_str stem = litmus_stem(path);
    const char *end = stem.at + stem.size, *from = memmem(stem.at, stem.size, "_cpu=", strlen("_cpu=")), *to = end;
    if (from) {
        to = memchr(from + 1, '_', (size_t)(end - from - 1));
        to = to ? to : end;
    } else {
        for (from = end; from > stem.at && from[-1] >= '0' && from[-1] <= '9';)
            from--;
        bool apart = from > stem.at && from < end && strchr("-_.", from[-1]);
        from = apart ? from - 1 : memchr(stem.at, '=', stem.size) ? end : from < end ? from : stem.at;
    }
    pfl_putf(out, "%.*s%.*s", (int)(from - stem.at), stem.at, (int)(end - to), to);
}

static uint32_t run_of(const char *path, struct pfl_str head, struct pfl_buffer *key)
{
    pfl_put(key, path, (size_t)(pfl_base_name(path) - path));
    put_run_name(key, path);
    return head.size < sizeof(struct st_record) ? PFL_NONE : (uint8_t)head.at[offsetof(struct st_record, cpu)];
}

static pfl_error *list_tracks(struct pfl_source *source, struct st_schedule *schedule)
{
    struct pfl_batch *tracks = source->held.of[TABLE_tracks];
    int64_t cpus = 0;
    for (unsigned cpu = 0; cpu < ST_CPUS; cpu++) {
        if (!schedule->has_cpu[cpu])
            continue;
        struct tracks_row row = pfl_blank_track();
        TRY(pfl_internf(&source->names, &row.name, "CPU %u", cpu));
        TRY(pfl_add_track(source, row, &schedule->track_of[cpu]));
        cpus = cpu + 1;
    }
    size_t files = MAX(source->part_count + 1, tracks->rows); // An idle CPU's file is empty.
    return pfl_lose(&source->losses, &missing_cpus, cpus - (int64_t)files, "%s", "");
}

static pfl_error *open_schedule(struct pfl_source *source, const struct pfl_job *job)
{
    const char *event = source->settings->options.event; // An overhead's name is meant for the traces beside it.
    source->depends_on = source->among > 1 ? PFL_BY_EVENT : 0;
    source->excluded = event && source->among > 1 && ft_event_id(event) != PFL_NONE;
    if (source->excluded)
        return NULL;
    struct st_schedule *schedule;
    TRY(ALLOCATE(schedule, 1));
    source->state = schedule;
    SCOPED_BUFFER(name);
    put_run_name(&name, source->input.path);
    TRY(pfl_buffer_check(&name));
    TRY(litmus_describe_run(source, pfl_buffer_str(&name)));
    TRY(st_load(source, job, schedule));
    TRY(list_tracks(source, schedule));
    source->partitions = 1;
    pfl_name time;
    TRY(pfl_intern(&source->names, pfl_cstr("time"), &time));
    return pfl_add_metric(source, time, "ns", TABLE_slices, NAN);
}

static void close_schedule(struct pfl_source *source)
{
    struct st_schedule *schedule = source->state;
    if (!schedule)
        return;
    free(schedule->records.at);
    free(schedule->tasks.at);
    free(schedule);
}

static pfl_error *first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    const struct st_schedule *schedule = source->state;
    *out = schedule->first_time == INT64_MAX ? PFL_NULL_I64 : schedule->first_time;
    return NULL;
}

// The records are in memory, so one step does it all.
static pfl_error *begin(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    const struct st_schedule *schedule = scan->source->state;
    if (scan->filter->metric == PFL_NONE)
        return NULL;
    SCOPED_FREE struct tasks_row *tasks = NULL;
    TRY(ALLOCATE(tasks, schedule->tasks.count));
    for (size_t i = 0; i < schedule->tasks.count; i++)
        tasks[i] = schedule->tasks.at[i].row;
    TRY(st_list_slices(scan, tasks));
    TRY(st_list_jobs(scan, tasks));
    for (size_t i = 0; i < schedule->tasks.count; i++) {
        const char *name = pfl_dict_cstr(&scan->source->names, tasks[i].name);
        TRY(pfl_lose(&scan->losses, &lost_releases, tasks[i].lost_releases, "%s", name));
        TRY(pfl_lose(&scan->losses, &lost_switches, tasks[i].lost_switches, "%s", name));
        if (scan->tables[TABLE_tasks])
            TRY(tasks_add(scan->tables[TABLE_tasks], tasks[i]));
    }
    return NULL;
}

const struct pfl_reader pfl_sched_trace_reader = {
    .name = "sched-trace",
    .alias = "sched_trace",
    .usual_name = USUAL_NAME,
    .tables = PFL_TABLE_GROUPS(pfl_litmus_tables),
    .scanned = PFL_LIST(&TABLE_slices, &TABLE_tasks, &TABLE_jobs, &TABLE_incomplete_jobs, &TABLE_suspensions),
    .guess = guess,
    .run_of = run_of,
    .describes_run = litmus_describes_run,
    .open = open_schedule,
    .close = close_schedule,
    .first_time = first_time,
    .begin = begin,
};
