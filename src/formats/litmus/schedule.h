// An open sched_trace schedule: the records of all CPUs in time order, and its tasks.
#pragma once

#include "import/reader.h"
#include "table/schemas/litmus.h"

enum st_type {
    ST_NAME = 1,
    ST_PARAM,
    ST_RELEASE,
    ST_ASSIGNED,
    ST_SWITCH_TO,
    ST_SWITCH_AWAY,
    ST_COMPLETION,
    ST_BLOCK,
    ST_RESUME,
    ST_ACTION,
    ST_SYS_RELEASE,
    ST_NP_ENTER,
    ST_NP_EXIT
};

enum { ST_CPUS = 256, ST_PIDS = 65536 };

/** As in a little-endian file. */
struct st_record {
    uint8_t type, cpu;
    uint16_t pid;
    uint32_t job;
    uint64_t time;
    uint64_t data; /**< A release's deadline; a completion's time executed, doubled, plus 1 if it was forced. */
};

struct st_task {
    struct tasks_row row;
    bool described;      /**< By a NAME or PARAM record. */
    uint64_t first_time; /**< Of its other records. */
};

struct st_schedule {
    VEC(struct st_record) records; /**< Only those that jobs, slices and suspensions are made of. */
    VEC(struct st_task) tasks;
    uint32_t task_of[ST_PIDS];  /**< By pid: the index plus one, or 0. */
    uint32_t track_of[ST_CPUS]; /**< By CPU. */
    bool has_cpu[ST_CPUS];
    bool has_exec_times;
    int64_t first_time;
};

static inline struct st_task *st_task_of(const struct st_schedule *schedule, unsigned pid)
{
    return &schedule->tasks.at[schedule->task_of[pid] - 1];
}

/** Whether these first bytes are records. A `usual_name` lowers the bar. */
bool st_looks_right(struct pfl_str head, bool usual_name);

/** Reads and merges all files of the source into a zeroed schedule. */
MUST_USE pfl_error *st_load(struct pfl_source *source, const struct pfl_job *job, struct st_schedule *schedule);

/** Fills `slices`, and adds to `lost_switches` in `tasks`, a copy of the schedule's rows. */
MUST_USE pfl_error *st_list_slices(struct pfl_scan *scan, struct tasks_row *tasks);
/** Fills `jobs`, `incomplete_jobs` and `suspensions`, and adds to `lost_releases`. */
MUST_USE pfl_error *st_list_jobs(struct pfl_scan *scan, struct tasks_row *tasks);
