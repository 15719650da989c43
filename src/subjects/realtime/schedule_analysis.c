// The analysis of a schedule: totals, each task's statistics, and missed deadlines.
#include "subjects/realtime/deadlines.h"
#include "subjects/realtime/page/schedule.h"
#include "subjects/realtime/subject.h"

/** A schedule has one partition, so there is one worker. */
struct analysing {
    struct pfl_study *study;
    struct pfl_schedule schedule;
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct analysing *analysing;
    TRY(ALLOCATE(analysing, 1));
    *state = analysing;
    analysing->study = study;
    pfl_schedule_request(&study->request);
    return NULL;
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    return pfl_schedule_take(&((struct analysing *)state)->schedule, batch);
}

static void measure_span(const struct pfl_schedule *schedule, struct schedule_row *totals)
{
    int64_t start = INT64_MAX, end = INT64_MIN;
    for (size_t i = 0; i < schedule->slices.count; i++) {
        start = MIN(start, schedule->slices.at[i].start);
        end = MAX(end, schedule->slices.at[i].end);
    }
    for (size_t i = 0; i < schedule->jobs.count; i++) {
        start = MIN(start, schedule->jobs.at[i].release);
        end = MAX(end, schedule->jobs.at[i].completion);
    }
    totals->start = start <= end ? start : PFL_NULL_I64;
    totals->duration = start <= end ? end - start : PFL_NULL_I64;
}

static pfl_error *list_tasks(const struct pfl_study *study, const struct pfl_schedule *schedule)
{
    struct schedule_row totals = {(int64_t)study->source->held.of[TABLE_tracks]->rows, (int64_t)schedule->tasks.count,
                                  NAN, .max_tardiness = PFL_NULL_I64};
    for (size_t i = 0; i < schedule->tasks.count; i++) {
        TRY(pfl_job_check(study->job));
        struct task_stats_row row;
        TRY(pfl_task_stats(schedule, &schedule->tasks.at[i], &row));
        TRY(task_stats_add(study->out->of[TABLE_task_stats], row));
        if (row.period > 0)
            totals.utilization = (isnan(totals.utilization) ? 0 : totals.utilization) + pfl_share(row.cost, row.period);
        totals.busy += row.busy;
        totals.jobs += row.jobs;
        totals.missed += row.missed;
        totals.incomplete += row.incomplete;
        totals.max_tardiness = MAX(totals.max_tardiness, row.max_tardiness);
        totals.preemptions += row.preemptions;
        totals.migrations += row.migrations;
    }
    measure_span(schedule, &totals);
    return schedule_add(study->out->of[TABLE_schedule], totals);
}

static int busiest_first(const void *left, const void *right)
{
    const struct profile_row *a = left, *b = right;
    return a->self != b->self ? ORDER(b->self, a->self) : pfl_str_order(a->name, b->name);
}

static pfl_error *list_profile(const struct pfl_study *study, const struct pfl_schedule *schedule)
{
    SCOPED_VEC VEC(struct profile_row) rows = {0};
    for (size_t i = 0; i < schedule->tasks.count; i++) {
        struct task_stats_row task = task_stats_get(study->out->of[TABLE_task_stats], i);
        int64_t count = (int64_t)schedule->tasks.at[i].slices.count;
        if (count)
            TRY(VEC_PUSH(&rows,
                         (struct profile_row){
                             pfl_cstr("time"), pfl_cstr("ns"), task.name, {0}, count, count, task.busy, task.busy}));
    }
    VEC_SORT(&rows, busiest_first);
    for (size_t i = 0; i < pfl_rows_to_list(study, rows.count); i++)
        TRY(profile_add(study->out->of[TABLE_profile], rows.at[i]));
    return NULL;
}

static pfl_error *finish(void *state)
{
    struct analysing *analysing = state;
    struct pfl_study *study = analysing->study;
    TRY(pfl_schedule_finish(&analysing->schedule));
    TRY(list_tasks(study, &analysing->schedule));
    TRY(list_profile(study, &analysing->schedule));
    return pfl_study_wants(study, TABLE_findings) ? pfl_examine_deadlines(&analysing->schedule, &study->findings)
                                                  : NULL;
}

static void destroy(void *state)
{
    pfl_schedule_free(&((struct analysing *)state)->schedule);
    free(state);
}

const struct pfl_analysis pfl_schedule_analysis = {
    .needs = PFL_LIST(&TABLE_jobs),
    .gives = PFL_LIST(&TABLE_schedule, &TABLE_task_stats, &TABLE_profile, &TABLE_findings),
    .reported = PFL_LIST(&TABLE_schedule, &TABLE_task_stats),
    .main_table = &TABLE_task_stats,
    .create = create,
    .take = take,
    .finish = finish,
    .destroy = destroy,
    .write_pages = pfl_write_schedule_pages,
};
