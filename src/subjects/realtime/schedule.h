// The tables of a schedule, gathered whole, and what is made of them.
#pragma once

#include "engine/study.h"
#include "subjects/realtime/tables.h"

struct pfl_time_span {
    int64_t start, end;
    uint32_t track;
    pfl_name name;
};

/** Rows of the schedule's lists. */
struct pfl_row_range {
    size_t first, end;
};

struct pfl_task {
    struct tasks_row row;
    struct pfl_row_range jobs, incomplete, suspensions;
    VEC(struct pfl_time_span) slices; /**< In time order. */
};

/** A zeroed one is empty. The rows of a task follow each other, in time order. */
struct pfl_schedule {
    const struct pfl_dict *names;
    VEC(struct pfl_task) tasks;
    struct pfl_map by_name;
    VEC(struct jobs_row) jobs; /**< Each once. */
    VEC(struct incomplete_jobs_row) incomplete;
    VEC(struct suspensions_row) suspensions;
    VEC(struct pfl_time_span) slices; /**< In time order on each track. */
};

void pfl_schedule_request(struct pfl_request *request);
MUST_USE pfl_error *pfl_schedule_take(struct pfl_schedule *schedule, const struct pfl_batch *batch);
/** Follows the last batch: gives each task its rows. */
MUST_USE pfl_error *pfl_schedule_finish(struct pfl_schedule *schedule);
void pfl_schedule_free(struct pfl_schedule *schedule);

MUST_USE pfl_error *pfl_task_stats(const struct pfl_schedule *schedule, const struct pfl_task *task,
                                   struct task_stats_row *out);
