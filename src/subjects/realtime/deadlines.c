#include "subjects/realtime/deadlines.h"

#include <inttypes.h>

#include "base/number.h"

enum { MOST_NAMED = 3, TRACKS = 256 };

typedef VEC(struct pfl_time_span) span_list;

struct explaining {
    const struct pfl_schedule *schedule;
    span_list on_track[TRACKS];
    span_list own;    /**< When the job ran or was suspended. */
    int64_t *instead; /**< By task: how long it ran while the job waited. */
    int64_t ran, suspended, waited;
};

static int64_t overlap(struct pfl_time_span span, int64_t start, int64_t end)
{
    return MAX(MIN(span.end, end) - MAX(span.start, start), 0);
}

static int by_start(const void *left, const void *right)
{
    return ORDER(((const struct pfl_time_span *)left)->start, ((const struct pfl_time_span *)right)->start);
}

// Until its predecessor completes, what its task runs is not this job.
static pfl_error *list_own_time(struct explaining *explaining, struct pfl_miss miss)
{
    const struct pfl_schedule *schedule = explaining->schedule;
    const struct pfl_task *task = miss.task;
    int64_t start = miss.job->release, end = miss.job->completion;
    if (miss.job > &schedule->jobs.at[task->jobs.first])
        start = MIN(MAX(start, miss.job[-1].completion), end);
    explaining->own.count = explaining->ran = explaining->suspended = explaining->waited = 0;
    const struct pfl_time_span *slices = task->slices.at;
    for (size_t i = FIRST_WITHOUT(at, 0, task->slices.count, slices[at].end <= start);
         i < task->slices.count && slices[i].start < end; i++) {
        explaining->ran += overlap(slices[i], start, end);
        TRY(VEC_PUSH(&explaining->own, (struct pfl_time_span){MAX(slices[i].start, start), slices[i].end}));
    }
    for (size_t i = task->suspensions.first; i < task->suspensions.end; i++) {
        struct suspensions_row row = schedule->suspensions.at[i];
        struct pfl_time_span span = {MAX(row.start, start),
                                     row.duration == PFL_NULL_I64 ? end : row.start + row.duration};
        explaining->suspended += overlap(span, start, end);
        if (overlap(span, start, end))
            TRY(VEC_PUSH(&explaining->own, span));
    }
    VEC_SORT(&explaining->own, by_start);
    return NULL;
}

static void attribute_wait(struct explaining *explaining, const bool *tracks, int64_t start, int64_t end)
{
    explaining->waited += MAX(end - start, 0);
    for (size_t track = 0; start < end && track < TRACKS; track++) {
        const struct pfl_time_span *slices = explaining->on_track[track].at;
        size_t count = tracks[track] ? explaining->on_track[track].count : 0;
        for (size_t i = FIRST_WITHOUT(at, 0, count, slices[at].end <= start); i < count && slices[i].start < end; i++)
            explaining->instead[pfl_map_get(&explaining->schedule->by_name, 0, slices[i].name)] +=
                overlap(slices[i], start, end);
    }
}

// Only the CPUs that the task ever ran on count, since under partitioning it could not have had the others.
static void attribute_waits(struct explaining *explaining, struct pfl_miss miss)
{
    bool tracks[TRACKS];
    memset(tracks, !miss.task->slices.count, sizeof tracks);
    for (size_t i = 0; i < miss.task->slices.count; i++)
        tracks[miss.task->slices.at[i].track] = true;
    memset(explaining->instead, 0, explaining->schedule->tasks.count * sizeof *explaining->instead);
    int64_t time = miss.job->release;
    for (size_t i = 0; i < explaining->own.count; i++) {
        attribute_wait(explaining, tracks, time, explaining->own.at[i].start);
        time = MAX(time, explaining->own.at[i].end);
    }
    attribute_wait(explaining, tracks, time, miss.job->completion);
}

static void put_interfering_tasks(struct explaining *explaining, const struct pfl_task *own, struct pfl_buffer *out)
{
    const struct pfl_schedule *schedule = explaining->schedule;
    size_t count = 0;
    for (size_t task = 0; task < schedule->tasks.count; task++)
        count += explaining->instead[task] > 0;
    if (!count && explaining->waited)
        pfl_puts(out, " No traced task ran in its place.");
    for (size_t named = 0; named < MIN(count, MOST_NAMED); named++) {
        size_t worst = 0;
        for (size_t task = 0; task < schedule->tasks.count; task++)
            worst = explaining->instead[task] > explaining->instead[worst] ? task : worst;
        const struct pfl_task *task = &schedule->tasks.at[worst];
        pfl_putf(out, "%s%s (%s)",
                 !named               ? " In its place ran "
                 : named + 1 == count ? " and "
                                      : ", ",
                 task == own ? "its own earlier jobs" : pfl_dict_cstr(schedule->names, task->row.name),
                 pfl_human_time(explaining->instead[worst]).text);
        explaining->instead[worst] = 0;
    }
    if (count > MOST_NAMED)
        pfl_putf(out, " and %zu more", count - MOST_NAMED);
    pfl_puts(out, count ? "." : "");
}

static const char *remedy_for(const struct explaining *explaining, struct pfl_miss miss)
{
    int64_t cost = miss.task->row.cost;
    if (explaining->ran > miss.job->deadline - miss.job->release ||
        (cost > 0 && explaining->ran - cost >= miss.job->tardiness))
        return "It ran too long; raise its cost, or shorten its work.";
    return explaining->suspended > explaining->waited ? "See what it blocks on."
                                                      : "Lower the load on its CPUs, or raise its priority.";
}

void pfl_put_job(struct pfl_buffer *out, const struct pfl_schedule *schedule, const struct pfl_task *task, int64_t job)
{
    pfl_putf(out, "%s job %" PRId64 " ", pfl_dict_cstr(schedule->names, task->row.name), job);
}

static pfl_error *explain(struct explaining *explaining, struct pfl_miss miss, struct pfl_findings *findings)
{
    TRY(list_own_time(explaining, miss));
    attribute_waits(explaining, miss);
    struct pfl_str name = pfl_dict_str(explaining->schedule->names, miss.task->row.name);
    SCOPED_BUFFER(message);
    pfl_put_job(&message, explaining->schedule, miss.task, miss.job->job);
    pfl_putf(&message, "missed its deadline by %s: it ran %s", pfl_human_time(miss.job->tardiness).text,
             pfl_human_time(explaining->ran).text);
    if (explaining->suspended)
        pfl_putf(&message, ", was suspended %s", pfl_human_time(explaining->suspended).text);
    pfl_putf(&message, " and waited %s.", pfl_human_time(explaining->waited).text);
    put_interfering_tasks(explaining, miss.task, &message);
    pfl_putf(&message, " %s", remedy_for(explaining, miss));
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("deadline_miss"), name, NULL, true, INFINITY},
                            &message);
}

static int latest_first(const void *left, const void *right)
{
    const struct jobs_row *a = ((const struct pfl_miss *)left)->job, *b = ((const struct pfl_miss *)right)->job;
    return a->tardiness != b->tardiness ? ORDER(b->tardiness, a->tardiness) : ORDER(a, b);
}

static void free_explaining(struct explaining *explaining)
{
    for (size_t track = 0; track < TRACKS; track++)
        free(explaining->on_track[track].at);
    free(explaining->own.at);
    free(explaining->instead);
}

static pfl_error *explain_all(const struct pfl_schedule *schedule, const struct pfl_miss *misses, size_t count,
                              struct pfl_findings *findings)
{
    SCOPED(free_explaining) struct explaining explaining = {schedule};
    TRY(ALLOCATE(explaining.instead, schedule->tasks.count));
    for (size_t i = 0; i < schedule->slices.count; i++)
        TRY(VEC_PUSH(&explaining.on_track[schedule->slices.at[i].track], schedule->slices.at[i]));
    for (size_t i = 0; i < MIN(count, PFL_MOST_MISSES_EXPLAINED); i++)
        TRY(explain(&explaining, misses[i], findings));
    if (count <= PFL_MOST_MISSES_EXPLAINED)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "In all, %s jobs missed their deadlines; only the %d tardiest are explained. `perfloom table jobs` has "
             "them all, and --from and --to pick others.",
             pfl_human_count((int64_t)count).text, PFL_MOST_MISSES_EXPLAINED);
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("more_deadline_misses"), {0}, NULL, true, INFINITY},
                            &message);
}

bool pfl_is_overdue(const struct pfl_schedule *schedule, const struct incomplete_jobs_row *job)
{
    return pfl_str_is(pfl_dict_str(schedule->names, job->reason), "overdue");
}

// A task's last job is cut off as a matter of course. It matters if the task went on running past its deadline.
static pfl_error *examine_incomplete(const struct pfl_schedule *schedule, const struct pfl_task *task,
                                     struct pfl_findings *findings)
{
    const struct incomplete_jobs_row *first = NULL;
    int64_t count = 0;
    for (size_t i = task->incomplete.first; i < task->incomplete.end; i++)
        if (pfl_is_overdue(schedule, &schedule->incomplete.at[i]) && !count++)
            first = &schedule->incomplete.at[i];
    if (!first)
        return NULL;
    struct pfl_str name = pfl_dict_str(schedule->names, task->row.name);
    SCOPED_BUFFER(message);
    pfl_put_job(&message, schedule, task, first->job);
    if (count > 1)
        pfl_putf(&message, "and %s more ", pfl_human_count(count - 1).text);
    pfl_puts(&message, "never completed, though the task still ran after the deadline. The miss ratio leaves such "
                       "jobs out; trace until they complete.");
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("overdue_job"), name, NULL, true, INFINITY},
                            &message);
}

pfl_error *pfl_list_misses(const struct pfl_schedule *schedule, pfl_misses *out)
{
    for (size_t task = 0; task < schedule->tasks.count; task++)
        for (size_t i = schedule->tasks.at[task].jobs.first; i < schedule->tasks.at[task].jobs.end; i++)
            if (schedule->jobs.at[i].missed)
                TRY(VEC_PUSH(out, (struct pfl_miss){&schedule->tasks.at[task], &schedule->jobs.at[i]}));
    VEC_SORT(out, latest_first);
    return NULL;
}

pfl_error *pfl_examine_deadlines(const struct pfl_schedule *schedule, struct pfl_findings *findings)
{
    SCOPED_VEC pfl_misses misses = {0};
    TRY(pfl_list_misses(schedule, &misses));
    if (misses.count)
        TRY(explain_all(schedule, misses.at, misses.count, findings));
    for (size_t task = 0; task < schedule->tasks.count; task++)
        TRY(examine_incomplete(schedule, &schedule->tasks.at[task], findings));
    return NULL;
}
