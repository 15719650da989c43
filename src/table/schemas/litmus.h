// The records of LITMUS^RT's overhead traces and schedules.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_LITMUS_TABLES(T) \
    T(overhead_samples, NATIVE, "The samples of an overhead trace, in the order of their START records.") \
    T(overhead_losses, NATIVE, "Why STARTs gave no sample: a row for each event and CPU that has any record.") \
    T(tasks, NATIVE, "The tasks of a schedule, in the order of st-job-stats.") \
    T(jobs, NATIVE, "The jobs of a schedule that completed: a row for each row of st-job-stats.") \
    T(incomplete_jobs, NATIVE, "The jobs of a schedule that have a release but no completion.") \
    T(suspensions, NATIVE, "The times for which tasks were blocked, from their first release on.")

#define PFL_COLUMNS_overhead_samples(X, t) \
    X(t, event, NAME, "Such as `CXS`. An unknown event goes by its `id`.") \
    X(t, cpu, ID, "The CPU of the START.") \
    X(t, pid, INT, "The low 16 bits of the START's pid; null in the old layout.") \
    X(t, value, REAL, "The overhead.") \
    X(t, unit, NAME, "`ns` for latencies, and for pairs if the clock rate is known; else `cycles`.") \
    X(t, id, ID, "The id of the START, or of the single record.") \
    X(t, raw, U64, "The overhead as recorded: cycles for a pair, ns for a latency.") \
    X(t, start, U64, "The cycle counter at the START; null for a latency.") \
    X(t, end, U64, "The same at the END.")

#define PFL_COLUMNS_overhead_losses(X, t) \
    X(t, event, NAME, "As in `overhead_samples`.") \
    X(t, cpu, ID, "The CPU of the START.") \
    X(t, id, ID, "As in `overhead_samples`.") \
    X(t, unit, NAME, "As in `overhead_samples`.") \
    X(t, cpu_mhz, REAL, "The clock rate by which the event's cycles became ns; else null.") \
    X(t, hole, COUNT, "Incomplete: records were lost before the END.") \
    X(t, trace_ended, COUNT, "Incomplete: the file ends before the END.") \
    X(t, restarted, COUNT, "Incomplete: the same START came again.") \
    X(t, other_record, COUNT, "Incomplete: the task's next record was another, as when the scheduler ran.") \
    X(t, bad_time, COUNT, "Incomplete: time did not advance, as across the wrap of the clock.") \
    X(t, interrupted, COUNT, "An interrupt was flagged on the END, or while the task ran.") \
    X(t, non_rt, COUNT, "No real-time task was involved.") \
    X(t, interrupted_between, COUNT, "Silent: an interrupt was flagged on a record between START and END.") \
    X(t, before_first_end, COUNT, "Silent: the START precedes the file's first END of the event.") \
    X(t, struck_out, COUNT, "The START's time was out of line with its neighbours'.")

#define PFL_COLUMNS_tasks(X, t) \
    X(t, pid, INT, "The low 16 bits of its pid.") \
    X(t, name, NAME, "`PROGRAM/PID`, as in `slices` and `profile`.") \
    X(t, program, NAME, "Its name in the kernel; null if that was not recorded.") \
    X(t, cost, DURATION, "Its declared worst-case execution time; null if not recorded, as are the next three.") \
    X(t, period, DURATION, "Its period.") \
    X(t, phase, DURATION, "The offset of its first release.") \
    X(t, partition, ID, "The CPU it was assigned to. Global schedulers ignore it.") \
    X(t, lost_releases, COUNT, "Completions, after its first release, of jobs that have no release.") \
    X(t, lost_switches, COUNT, "Switches to or away from it whose partner is missing in mid-trace.")

#define PFL_COLUMNS_jobs(X, t) \
    X(t, pid, INT, "Row of `tasks`.") \
    X(t, job, INT, "Its number within the task.") \
    X(t, period, DURATION, "The task's period; null if that was not recorded.") \
    X(t, response, DURATION, "From release to completion.") \
    X(t, missed, FLAG, "It completed after its deadline.") \
    X(t, lateness, DURATION, "Completion less deadline.") \
    X(t, tardiness, DURATION, "The same, but at least 0.") \
    X(t, forced, FLAG, "The kernel ended it.") \
    X(t, exec_time, DURATION, "The time it executed; null for kernels before 2016.1, which do not record it.") \
    X(t, preemptions, COUNT, "How often it was switched to again, after a suspension too.") \
    X(t, migrations, COUNT, "How many of those were on another CPU.") \
    X(t, release, TIME, "When it was released.") \
    X(t, deadline, TIME, "When it was due.") \
    X(t, completion, TIME, "When it completed.") \
    X(t, repeated, FLAG, "An earlier row is of the same job, whose release was recorded twice.")

#define PFL_COLUMNS_incomplete_jobs(X, t) \
    X(t, pid, INT, "Row of `tasks`.") \
    X(t, job, INT, "Its number within the task.") \
    X(t, release, TIME, "When it was released.") \
    X(t, deadline, TIME, "When it was due.") \
    X(t, reason, NAME, "`lost` if a later job completed, `overdue` if the task still ran after the deadline, else " \
                       "`ended`: the task or the trace did.")

#define PFL_COLUMNS_suspensions(X, t) \
    X(t, pid, INT, "Row of `tasks`.") \
    X(t, job, INT, "The job that blocked.") \
    X(t, start, TIME, "When it blocked.") \
    X(t, duration, DURATION, "Until it resumed; null if it never did, as when it exits.")

// clang-format on

PFL_LITMUS_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_litmus_tables[];
