#include "subjects/realtime/page/timeline.h"

#include "base/number.h"
#include "engine/trace.h"

enum { MOST_TASKS = 64, FEWEST_TASKS = 8, MOST_CROSSES = 10000, MOST_MARKED_JOBS = 10000 };
/** Each slice is drawn twice: on its CPU and on its task. Those around the jobs of findings have room of their own. */
enum { MOST_SLICES = 20000, MOST_SLICES_IN_WINDOWS = 20000 };

void pfl_drawn_schedule_free(struct pfl_drawn_schedule *drawn)
{
    free(drawn->windows.at);
    free(drawn->misses.at);
    pfl_schedule_free(&drawn->schedule);
    pfl_rescan_close(&drawn->rescan);
}

static pfl_error *take(void *schedule, unsigned worker, const struct pfl_batch *batch)
{
    return pfl_schedule_take(schedule, batch);
}

static struct pfl_job_window window_around(const struct pfl_task *task, int64_t job, int64_t start, int64_t end)
{
    int64_t margin = (end - start) / 2 + 1;
    return (struct pfl_job_window){task, job, start - margin, end + margin};
}

static pfl_error *list_windows(struct pfl_drawn_schedule *drawn)
{
    const struct pfl_schedule *schedule = &drawn->schedule;
    for (size_t i = 0; i < MIN(drawn->misses.count, PFL_MOST_MISSES_EXPLAINED); i++) {
        struct pfl_miss miss = drawn->misses.at[i];
        TRY(VEC_PUSH(&drawn->windows,
                     window_around(miss.task, miss.job->job, miss.job->release, miss.job->completion)));
    }
    for (const struct pfl_task *task = schedule->tasks.at; task < schedule->tasks.at + schedule->tasks.count; task++) {
        size_t first = task->incomplete.first;
        while (first < task->incomplete.end && !pfl_is_overdue(schedule, &schedule->incomplete.at[first]))
            first++;
        if (first == task->incomplete.end)
            continue;
        struct incomplete_jobs_row job = schedule->incomplete.at[first];
        TRY(VEC_PUSH(&drawn->windows, window_around(task, job.job, job.release, job.deadline)));
    }
    return NULL;
}

pfl_error *pfl_drawn_schedule_read(const struct pfl_pages *pages, const struct pfl_table_set *tables,
                                   struct pfl_drawn_schedule *out)
{
    TRY(pfl_rescan_open(pages, tables, &out->rescan));
    struct pfl_request request = {0};
    pfl_schedule_request(&request);
    TRY(pfl_rescan_run(&out->rescan, &request, &(struct pfl_consumer){&out->schedule, take}));
    TRY(out->rescan.opened->reader->first_time(out->rescan.opened->source, pages->job, &out->origin));
    out->origin = out->origin == PFL_NULL_I64 ? 0 : out->origin;
    TRY(pfl_schedule_finish(&out->schedule));
    TRY(pfl_list_misses(&out->schedule, &out->misses));
    return list_windows(out);
}

void pfl_find_schedule_evidence(const void *context, struct findings_row finding, struct pfl_evidence *evidence)
{
    const struct pfl_drawn_schedule *drawn = context;
    evidence->cards = pfl_str_is(finding.rule, "more_deadline_misses") ? "tasks" : "schedule";
    SCOPED_BUFFER(start);
    for (size_t i = 0; finding.subject.at && i < drawn->windows.count; i++) {
        struct pfl_job_window window = drawn->windows.at[i];
        start.size = 0;
        pfl_put_job(&start, &drawn->schedule, window.task, window.job);
        if (!pfl_str_starts(finding.message, pfl_buffer_cstr(&start)))
            continue;
        evidence->row = finding.subject;
        evidence->from = window.from - drawn->origin;
        evidence->to = window.to - drawn->origin;
        return;
    }
}

typedef VEC(struct pfl_time_span) span_list;

struct drawing {
    const struct pfl_drawn_schedule *drawn;
    struct pfl_page *page;
    struct pfl_block *timeline;
    size_t parts;
    span_list detailed;  /**< The times in which nothing is merged. They are in order, and do not touch. */
    unsigned grain_bits; /**< Elsewhere, as in a pfl_spans. */
    size_t coarse_windows, unmarked_jobs;
};

static void free_drawing(struct drawing *drawing)
{
    free(drawing->detailed.at);
}

static size_t count_slices(const struct pfl_schedule *schedule, struct pfl_job_window window)
{
    size_t count = 0;
    for (const struct pfl_task *task = schedule->tasks.at; task < schedule->tasks.at + schedule->tasks.count; task++) {
        size_t first = FIRST_WITHOUT(i, 0, task->slices.count, task->slices.at[i].end <= window.from);
        count += FIRST_WITHOUT(i, first, task->slices.count, task->slices.at[i].start < window.to) - first;
    }
    return count;
}

static int by_start(const void *left, const void *right)
{
    return ORDER(((const struct pfl_time_span *)left)->start, ((const struct pfl_time_span *)right)->start);
}

static pfl_error *choose_detail(struct drawing *drawing)
{
    const struct pfl_drawn_schedule *drawn = drawing->drawn;
    span_list *detailed = &drawing->detailed;
    size_t room = MOST_SLICES_IN_WINDOWS / drawing->parts, joined = 0;
    for (size_t i = 0; i < drawn->windows.count; i++) {
        size_t count = count_slices(&drawn->schedule, drawn->windows.at[i]);
        drawing->coarse_windows += count > room;
        if (count > room)
            continue;
        room -= count;
        TRY(VEC_PUSH(detailed, (struct pfl_time_span){drawn->windows.at[i].from, drawn->windows.at[i].to}));
    }
    VEC_SORT(detailed, by_start);
    for (size_t i = 0; i < detailed->count; i++) {
        if (joined && detailed->at[i].start <= detailed->at[joined - 1].end)
            detailed->at[joined - 1].end = MAX(detailed->at[joined - 1].end, detailed->at[i].end);
        else
            detailed->at[joined++] = detailed->at[i];
    }
    detailed->count = joined;
    return NULL;
}

// A track has at most one merged span for each grain of its length.
static unsigned choose_grain(const struct drawing *drawing, size_t tracks)
{
    const struct pfl_schedule *schedule = &drawing->drawn->schedule;
    size_t room = MOST_SLICES / drawing->parts;
    if (schedule->slices.count <= room)
        return 0;
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (size_t i = 0; i < schedule->slices.count; i++) {
        start = MIN(start, schedule->slices.at[i].start);
        end = MAX(end, schedule->slices.at[i].end);
    }
    uint64_t grain = (uint64_t)(end - start) / MAX(2 * room / tracks, 1);
    return MIN(64 - (unsigned)__builtin_clzll(grain | 1), 62);
}

// Even numbers are the times between the detailed ones, and odd numbers those.
static size_t region_of(const struct drawing *drawing, int64_t start, int64_t end)
{
    const span_list *detailed = &drawing->detailed;
    size_t next = FIRST_WITHOUT(i, 0, detailed->count, detailed->at[i].end <= start);
    return 2 * next + (next < detailed->count && detailed->at[next].start < end);
}

static pfl_name name_task(void *context, uint32_t name)
{
    const struct drawing *drawing = context;
    return pfl_page_name(drawing->page, pfl_dict_str(drawing->drawn->schedule.names, name));
}

static struct pfl_str cpu_of(const struct drawing *drawing, uint32_t track)
{
    const struct pfl_source *source = drawing->drawn->rescan.opened->source;
    return pfl_dict_str(&source->names, tracks_get(source->held.of[TABLE_tracks], track).name);
}

static pfl_name name_cpu(void *context, uint32_t track)
{
    const struct drawing *drawing = context;
    return pfl_page_name(drawing->page, cpu_of(drawing, track));
}

// Each region is merged by itself, so that no merged span covers a detailed one.
static pfl_error *add_track(struct drawing *drawing, struct pfl_timeline_track track,
                            const struct pfl_time_span *slices, size_t count)
{
    SCOPED(pfl_spans_free) struct pfl_spans all = {.grain_bits = drawing->grain_bits};
    for (size_t i = 0; i < count;) {
        size_t region = region_of(drawing, slices[i].start, slices[i].end);
        SCOPED(pfl_spans_free)
        struct pfl_spans part = {.room = SIZE_MAX, .grain_bits = region % 2 ? 0 : drawing->grain_bits};
        for (; i < count && region_of(drawing, slices[i].start, slices[i].end) == region; i++)
            TRY(pfl_spans_add(&part, slices[i].start, slices[i].end - slices[i].start,
                              track.name == name_cpu ? slices[i].track : slices[i].name, 0));
        for (size_t span = 0; span < part.list.count; span++)
            TRY(VEC_PUSH(&all.list, part.list.at[span]));
    }
    track.context = drawing;
    track.shift = -drawing->drawn->origin;
    pfl_timeline_add(drawing->timeline, &track, &all);
    return NULL;
}

static pfl_error *add_cpus(struct drawing *drawing)
{
    const struct pfl_schedule *schedule = &drawing->drawn->schedule;
    size_t cpus = drawing->drawn->rescan.opened->source->held.of[TABLE_tracks]->rows;
    const char *heading = "CPUs";
    SCOPED_VEC span_list own = {0};
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        own.count = 0;
        for (size_t i = 0; i < schedule->slices.count; i++)
            if (schedule->slices.at[i].track == cpu)
                TRY(VEC_PUSH(&own, schedule->slices.at[i]));
        if (!own.count)
            continue;
        TRY(add_track(drawing, (struct pfl_timeline_track){cpu_of(drawing, cpu), pfl_cstr(heading), .name = name_task},
                      own.at, own.count));
        heading = "";
    }
    return NULL;
}

static void mark_job(const struct drawing *drawing, int64_t release, int64_t deadline, bool missed)
{
    int64_t origin = drawing->drawn->origin;
    pfl_timeline_mark(drawing->timeline, PFL_MARKER_UP, "release", release - origin);
    pfl_timeline_mark(drawing->timeline, PFL_MARKER_DOWN, "deadline", deadline - origin);
    if (missed)
        pfl_timeline_mark(drawing->timeline, PFL_MARKER_CROSS, "missed deadline", deadline - origin);
}

// A task's first `most` jobs are marked, and all in the detailed times, and the tardiest of the schedule.
static void mark_jobs(struct drawing *drawing, const struct pfl_task *task, size_t most)
{
    const struct pfl_schedule *schedule = &drawing->drawn->schedule;
    const pfl_misses *misses = &drawing->drawn->misses;
    size_t crosses = MIN(misses->count, MAX(MOST_CROSSES / drawing->parts, PFL_MOST_MISSES_EXPLAINED));
    const struct jobs_row *last = crosses ? misses->at[crosses - 1].job : NULL;
    for (size_t i = task->jobs.first; i < task->jobs.end; i++) {
        const struct jobs_row *job = &schedule->jobs.at[i];
        bool is_among_tardiest =
            job->missed && last &&
            (job->tardiness > last->tardiness || (job->tardiness == last->tardiness && job <= last));
        if (i - task->jobs.first >= most && !is_among_tardiest &&
            region_of(drawing, job->release, job->completion) % 2 == 0) {
            drawing->unmarked_jobs++;
            continue;
        }
        mark_job(drawing, job->release, job->deadline, job->missed);
    }
    for (size_t i = task->incomplete.first, marked = 0; i < task->incomplete.end; i++) {
        const struct incomplete_jobs_row *job = &schedule->incomplete.at[i];
        if (!pfl_is_overdue(schedule, job))
            continue;
        if (marked++ >= most) {
            drawing->unmarked_jobs++;
            continue;
        }
        mark_job(drawing, job->release, job->deadline, true);
    }
}

static void say_what_is_left_out(const struct drawing *drawing, size_t tasks)
{
    struct pfl_page *page = drawing->page;
    if (tasks)
        pfl_page_remark(page,
                        pfl_cstr(pfl_page_format(page, "%s task%s from the end of the table %s drawn only on the CPUs.",
                                                 pfl_human_count((int64_t)tasks).text, pfl_plural((int64_t)tasks),
                                                 tasks == 1 ? "is" : "are")));
    if (drawing->unmarked_jobs)
        pfl_page_remark(page,
                        pfl_cstr(pfl_page_format(page, "The releases and deadlines of %s later job%s are left out.",
                                                 pfl_human_count((int64_t)drawing->unmarked_jobs).text,
                                                 pfl_plural((int64_t)drawing->unmarked_jobs))));
    size_t windows = drawing->drawn->windows.count;
    if (drawing->grain_bits && windows)
        pfl_page_remark(page,
                        pfl_cstr(drawing->coarse_windows
                                     ? pfl_page_format(page,
                                                       "Nothing is merged around %zu of the %zu jobs that findings "
                                                       "name. --from and --to give the others in detail.",
                                                       windows - drawing->coarse_windows, windows)
                                     : "Nothing is merged around the jobs that findings name."));
}

pfl_error *pfl_draw_schedule(const struct pfl_drawn_schedule *drawn, const size_t *order, size_t parts,
                             struct pfl_choice choice, struct pfl_page *page)
{
    const struct pfl_schedule *schedule = &drawn->schedule;
    SCOPED_VEC VEC(const struct pfl_task *) tasks = {0};
    for (size_t i = 0; i < schedule->tasks.count; i++) {
        const struct pfl_task *task = &schedule->tasks.at[order[i]];
        if (i < MAX(MOST_TASKS / parts, FEWEST_TASKS) ||
            pfl_page_keeps(page, pfl_dict_str(schedule->names, task->row.name)))
            TRY(VEC_PUSH(&tasks, task));
    }
    if (!tasks.count)
        return NULL;
    SCOPED(free_drawing) struct drawing drawing = {drawn, page, .parts = parts};
    TRY(choose_detail(&drawing));
    drawing.grain_bits =
        choose_grain(&drawing, tasks.count + drawn->rescan.opened->source->held.of[TABLE_tracks]->rows);
    drawing.timeline =
        pfl_page_timeline(page, PFL_CARD("schedule", "Schedule",
                                         "Where each task ran, and what ran on each CPU. Releases and deadlines appear "
                                         "where there is room for them; drag across to zoom in.",
                                         {choice}));
    for (size_t i = 0; i < tasks.count; i++) {
        const struct pfl_task *task = tasks.at[i];
        TRY(add_track(&drawing,
                      (struct pfl_timeline_track){pfl_dict_str(schedule->names, task->row.name),
                                                  pfl_cstr(i ? "" : "Tasks"), .name = name_cpu},
                      task->slices.at, task->slices.count));
        mark_jobs(&drawing, task,
                  schedule->jobs.count <= MOST_MARKED_JOBS / parts ? SIZE_MAX
                                                                   : MAX(MOST_MARKED_JOBS / parts / tasks.count, 1));
    }
    TRY(add_cpus(&drawing));
    for (size_t i = 0; i < drawn->windows.count; i++)
        pfl_timeline_stop(drawing.timeline, "Go to a miss", drawn->windows.at[i].from - drawn->origin,
                          drawn->windows.at[i].to - drawn->origin);
    say_what_is_left_out(&drawing, schedule->tasks.count - tasks.count);
    return NULL;
}
