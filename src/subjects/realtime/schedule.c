// Gathers a schedule, and computes the statistics of each task.
#include "subjects/realtime/schedule.h"
#include "subjects/realtime/distribution.h"

void pfl_schedule_request(struct pfl_request *request)
{
    const pfl_table tables[] = {TABLE_tasks, TABLE_jobs, TABLE_incomplete_jobs, TABLE_suspensions, TABLE_slices};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        request->columns[tables[i]] = PFL_ALL_COLUMNS;
}

void pfl_schedule_free(struct pfl_schedule *schedule)
{
    for (size_t i = 0; i < schedule->tasks.count; i++)
        free(schedule->tasks.at[i].slices.at);
    free(schedule->tasks.at);
    pfl_map_free(&schedule->by_name);
    free(schedule->jobs.at);
    free(schedule->incomplete.at);
    free(schedule->suspensions.at);
    free(schedule->slices.at);
}

static pfl_error *take_row(struct pfl_schedule *schedule, const struct pfl_batch *batch, size_t i)
{
    pfl_table table = batch->schema->table;
    if (table == TABLE_tasks)
        return VEC_PUSH(&schedule->tasks, (struct pfl_task){tasks_get(batch, i)});
    if (table == TABLE_jobs)
        return jobs_of(batch).repeated[i] ? NULL : VEC_PUSH(&schedule->jobs, jobs_get(batch, i));
    if (table == TABLE_incomplete_jobs)
        return VEC_PUSH(&schedule->incomplete, incomplete_jobs_get(batch, i));
    if (table == TABLE_suspensions)
        return VEC_PUSH(&schedule->suspensions, suspensions_get(batch, i));
    if (table == TABLE_slices) {
        struct slices_row row = slices_get(batch, i);
        return VEC_PUSH(&schedule->slices,
                        (struct pfl_time_span){row.start, row.start + row.duration, row.track, row.name});
    }
    return NULL;
}

pfl_error *pfl_schedule_take(struct pfl_schedule *schedule, const struct pfl_batch *batch)
{
    schedule->names = batch->names;
    for (size_t i = 0; i < batch->rows; i++)
        TRY(take_row(schedule, batch, i));
    return NULL;
}

/** The rows of `list` from `from` on that have this pid. */
#define ROWS_OF(list, from, its_pid) \
    ((struct pfl_row_range){from, FIRST_WITHOUT(row_, from, (list).count, (list).at[row_].pid == (its_pid))})

static int by_start(const void *left, const void *right)
{
    const struct pfl_time_span *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->track, b->track);
}

pfl_error *pfl_schedule_finish(struct pfl_schedule *schedule)
{
    const struct pfl_task *before = &(struct pfl_task){0};
    for (size_t i = 0; i < schedule->tasks.count; i++) {
        struct pfl_task *task = &schedule->tasks.at[i];
        task->jobs = ROWS_OF(schedule->jobs, before->jobs.end, task->row.pid);
        task->incomplete = ROWS_OF(schedule->incomplete, before->incomplete.end, task->row.pid);
        task->suspensions = ROWS_OF(schedule->suspensions, before->suspensions.end, task->row.pid);
        TRY(pfl_map_put(&schedule->by_name, 0, task->row.name, i));
        before = task;
    }
    for (size_t i = 0; i < schedule->slices.count; i++) {
        struct pfl_task *task = &schedule->tasks.at[pfl_map_get(&schedule->by_name, 0, schedule->slices.at[i].name)];
        TRY(VEC_PUSH(&task->slices, schedule->slices.at[i]));
    }
    for (size_t i = 0; i < schedule->tasks.count; i++)
        VEC_SORT(&schedule->tasks.at[i].slices, by_start);
    return NULL;
}

static pfl_error *describe_jobs(const struct jobs_row *jobs, size_t count, struct task_stats_row *out)
{
    SCOPED(pfl_distribution_free) struct pfl_distribution responses = {0};
    long double tardiness = 0;
    out->min_response = out->max_response = out->max_tardiness = PFL_NULL_I64;
    for (size_t i = 0; i < count; i++) {
        TRY(pfl_distribution_add(&responses, (double)jobs[i].response, 1));
        out->min_response = i ? MIN(out->min_response, jobs[i].response) : jobs[i].response;
        out->max_response = MAX(out->max_response, jobs[i].response);
        out->max_tardiness = MAX(out->max_tardiness, jobs[i].tardiness);
        out->missed += jobs[i].missed;
        out->preemptions += jobs[i].preemptions;
        out->migrations += jobs[i].migrations;
        tardiness += jobs[i].tardiness;
    }
    TRY(pfl_distribution_sort(&responses));
    out->jobs = (int64_t)count;
    out->miss_ratio = count ? pfl_share(out->missed, out->jobs) : NAN;
    out->mean_tardiness = count ? (double)(tardiness / count) : NAN;
    out->mean_response = pfl_distribution_mean(&responses);
    out->median_response = pfl_distribution_quantile(&responses, 500);
    out->p95_response = pfl_distribution_quantile(&responses, 950);
    out->p99_response = pfl_distribution_quantile(&responses, 990);
    return NULL;
}

pfl_error *pfl_task_stats(const struct pfl_schedule *schedule, const struct pfl_task *task, struct task_stats_row *out)
{
    *out = (struct task_stats_row){task->row.pid, pfl_dict_str(schedule->names, task->row.name), task->row.cost,
                                   task->row.period, .lost_jobs = task->row.lost_releases};
    for (size_t i = 0; i < task->slices.count; i++)
        out->busy += task->slices.at[i].end - task->slices.at[i].start;
    for (size_t i = task->suspensions.first; i < task->suspensions.end; i++) {
        if (schedule->suspensions.at[i].duration == PFL_NULL_I64)
            continue;
        out->suspensions++;
        out->blocking += schedule->suspensions.at[i].duration;
        out->max_blocking = MAX(out->max_blocking, schedule->suspensions.at[i].duration);
    }
    for (size_t i = task->incomplete.first; i < task->incomplete.end; i++) {
        out->incomplete++;
        out->lost_jobs += pfl_str_is(pfl_dict_str(schedule->names, schedule->incomplete.at[i].reason), "lost");
    }
    size_t count = task->jobs.end - task->jobs.first;
    return describe_jobs(count ? &schedule->jobs.at[task->jobs.first] : NULL, count, out);
}
