// Follows each task through its records, and matches releases with completions as st-job-stats does.
#include <inttypes.h>

#include "base/long_work.h"
#include "formats/litmus/schedule.h"

enum { COMPLETIONS_TO_CHECK = 20 };

static const struct pfl_loss_kind lost_completions = {
    "lost_completions", "a job lacks its completion", "jobs lack their completion",
    "later jobs did complete, so records were lost and misses may hide there; raise CONFIG_SCHED_TASK_TRACE_SHIFT",
    false};

typedef const struct st_record *record_ref;

struct following {
    struct pfl_scan *scan;
    const struct st_schedule *schedule;
    struct tasks_row *task;
    const record_ref *records, *end; /**< The task's, in time order. */
    VEC(const record_ref *) completions;
    uint64_t last_run;       /**< When it last left a CPU or took one. */
    struct pfl_map released; /**< Its jobs so far. */
};

static void count_preemptions(const record_ref *release, const record_ref *completion, struct jobs_row *row)
{
    record_ref away = NULL;
    for (const record_ref *at = release; at < completion; at++) {
        if ((*at)->job != (*release)->job)
            continue;
        away = (*at)->type == ST_SWITCH_AWAY ? *at : away;
        row->preemptions += (*at)->type == ST_SWITCH_TO && away;
        row->migrations += (*at)->type == ST_SWITCH_TO && away && away->cpu != (*at)->cpu;
    }
}

static pfl_error *add_job(const struct following *following, const record_ref *release, const record_ref *completion,
                          bool repeated)
{
    struct pfl_batch *jobs = following->scan->tables[TABLE_jobs];
    if (!jobs || !pfl_filter_keeps_time(following->scan->filter, (int64_t)(*release)->time))
        return NULL;
    int64_t lateness = (int64_t)((*completion)->time - (*release)->data);
    struct jobs_row row = {
        .pid = following->task->pid,
        .job = (*release)->job,
        .period = following->task->period,
        .response = (int64_t)((*completion)->time - (*release)->time),
        .missed = lateness > 0,
        .lateness = lateness,
        .tardiness = MAX(lateness, 0),
        .forced = (*completion)->data % 2,
        .exec_time = following->schedule->has_exec_times ? (int64_t)((*completion)->data / 2) : PFL_NULL_I64,
        .release = (int64_t)(*release)->time,
        .deadline = (int64_t)(*release)->data,
        .completion = (int64_t)(*completion)->time,
        .repeated = repeated,
    };
    count_preemptions(release, completion, &row);
    return jobs_add(jobs, row);
}

static pfl_error *add_incomplete_job(const struct following *following, record_ref release)
{
    struct pfl_scan *scan = following->scan;
    size_t completions = following->completions.count;
    bool lost = completions && (*following->completions.at[completions - 1])->job >= release->job;
    TRY(pfl_lose(&scan->losses, &lost_completions, lost, "job %" PRIu32 " of %s", release->job,
                 pfl_dict_cstr(&scan->source->names, following->task->name)));
    if (!scan->tables[TABLE_incomplete_jobs] || !pfl_filter_keeps_time(scan->filter, (int64_t)release->time))
        return NULL;
    struct incomplete_jobs_row row = {release->pid, release->job, (int64_t)release->time, (int64_t)release->data};
    TRY(pfl_intern(&scan->source->names,
                   pfl_cstr(lost                                  ? "lost"
                            : following->last_run > release->data ? "overdue"
                                                                  : "ended"),
                   &row.reason));
    return incomplete_jobs_add(scan->tables[TABLE_incomplete_jobs], row);
}

// `next` is the first completion that follows the release.
static pfl_error *follow_release(struct following *following, const record_ref *release, size_t next)
{
    bool repeated = pfl_map_get(&following->released, 0, (*release)->job) != PFL_NONE;
    TRY(pfl_map_put(&following->released, 0, (*release)->job, 0));
    for (size_t i = next; i < MIN(next + COMPLETIONS_TO_CHECK, following->completions.count); i++)
        if ((*following->completions.at[i])->job == (*release)->job)
            return add_job(following, release, following->completions.at[i], repeated);
    return repeated ? NULL : add_incomplete_job(following, *release);
}

static pfl_error *add_suspension(struct pfl_scan *scan, record_ref block, record_ref resume)
{
    if (!scan->tables[TABLE_suspensions] || !pfl_filter_keeps_time(scan->filter, (int64_t)block->time))
        return NULL;
    return suspensions_add(scan->tables[TABLE_suspensions],
                           (struct suspensions_row){block->pid, block->job, (int64_t)block->time,
                                                    resume ? (int64_t)(resume->time - block->time) : PFL_NULL_I64});
}

static pfl_error *survey_task(struct following *following)
{
    following->completions.count = following->last_run = 0;
    pfl_map_free(&following->released);
    for (const record_ref *at = following->records; at < following->end; at++) {
        if ((*at)->type == ST_COMPLETION)
            TRY(VEC_PUSH(&following->completions, at));
        if ((*at)->type == ST_SWITCH_TO || (*at)->type == ST_SWITCH_AWAY)
            following->last_run = (*at)->time;
    }
    return NULL;
}

// Before its first release a task only waits for the others, which is no blocking.
static pfl_error *follow_task(struct following *following)
{
    TRY(survey_task(following));
    record_ref block = NULL, first_release = NULL;
    size_t completed = 0;
    for (const record_ref *at = following->records; at < following->end; at++) {
        TRY(pfl_check_turn(following->scan->job, (size_t)(at - following->records)));
        record_ref record = *at;
        if (record->type == ST_RELEASE) {
            first_release = first_release ? first_release : record;
            TRY(follow_release(following, at, completed));
        } else if (record->type == ST_COMPLETION) {
            completed++;
            following->task->lost_releases += first_release && record->job > first_release->job &&
                                              pfl_map_get(&following->released, 0, record->job) == PFL_NONE;
        } else if (record->type == ST_BLOCK && first_release) {
            block = record;
        } else if (record->type == ST_RESUME && block) {
            TRY(add_suspension(following->scan, TAKE(block), record));
        }
    }
    return block ? add_suspension(following->scan, block, NULL) : NULL;
}

// A counting sort. Afterwards `ends` tells where each task's records end.
static void sort_by_task(const struct st_schedule *schedule, record_ref *records, size_t *ends)
{
    for (size_t i = 0; i < schedule->records.count; i++)
        ends[schedule->task_of[schedule->records.at[i].pid]]++;
    for (size_t task = 1; task < schedule->tasks.count; task++)
        ends[task] += ends[task - 1];
    for (size_t i = 0; i < schedule->records.count; i++)
        records[ends[schedule->task_of[schedule->records.at[i].pid] - 1]++] = &schedule->records.at[i];
}

pfl_error *st_list_jobs(struct pfl_scan *scan, struct tasks_row *tasks)
{
    const struct st_schedule *schedule = scan->source->state;
    SCOPED_FREE record_ref *records = NULL;
    SCOPED_FREE size_t *ends = NULL;
    TRY(ALLOCATE(records, schedule->records.count));
    TRY(ALLOCATE(ends, schedule->tasks.count + 1));
    sort_by_task(schedule, records, ends);
    struct following following = {scan, schedule, .end = records};
    pfl_error *error = NULL;
    for (size_t task = 0; task < schedule->tasks.count && !error; task++) {
        following.task = &tasks[task];
        following.records = following.end;
        following.end = records + ends[task];
        error = follow_task(&following);
    }
    free(following.completions.at);
    pfl_map_free(&following.released);
    return error;
}
