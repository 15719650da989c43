// Explains missed deadlines: where a job's time went, and what ran while it waited.
#pragma once

#include "subjects/realtime/schedule.h"

/** So many misses get a finding each. */
enum { PFL_MOST_MISSES_EXPLAINED = 100 };

struct pfl_miss {
    const struct pfl_task *task;
    const struct jobs_row *job;
};

typedef VEC(struct pfl_miss) pfl_misses;

/** Lists the jobs that completed after their deadline, the tardiest first. */
MUST_USE pfl_error *pfl_list_misses(const struct pfl_schedule *schedule, pfl_misses *out);
/** Whether a job never completed, though its task ran after the deadline. */
bool pfl_is_overdue(const struct pfl_schedule *schedule, const struct incomplete_jobs_row *job);
/** Appends the words that a finding about this job starts with. */
void pfl_put_job(struct pfl_buffer *out, const struct pfl_schedule *schedule, const struct pfl_task *task, int64_t job);

/** Adds the findings about missed deadlines, and about jobs that never complete. */
MUST_USE pfl_error *pfl_examine_deadlines(const struct pfl_schedule *schedule, struct pfl_findings *findings);
