// The tables of overhead traces and schedules, and of their analysis. See tables.h.
#pragma once

// clang-format off

#define PFL_REALTIME_TABLES(T) \
    T(overhead_samples, NATIVE, "The samples of an overhead trace, in the order of their START records.") \
    T(overhead_losses, NATIVE, "Why STARTs gave no sample: a row for each event and CPU that has any record.") \
    T(tasks, NATIVE, "The tasks of a schedule, in the order of st-job-stats.") \
    T(jobs, NATIVE, "The jobs of a schedule that completed: a row for each row of st-job-stats.") \
    T(incomplete_jobs, NATIVE, "The jobs of a schedule that have a release but no completion.") \
    T(suspensions, NATIVE, "The times for which tasks were blocked, from their first release on.") \
    T(overheads, COMPUTED, "Exact statistics for each event of each source, or with `--group-by` of each group.") \
    T(overheads_by_cpu, COMPUTED, "The same for each CPU.") \
    T(overhead_histogram, COMPUTED, "The bins that hold samples. There are 20 to a power of ten, the same for all events.") \
    T(overhead_cdf, COMPUTED, "Exact points of the cumulative distribution: one per 0.1%, and more in the tail.") \
    T(schedule, COMPUTED, "Totals of a schedule.") \
    T(task_stats, COMPUTED, "Deadlines, response times and blocking for each task. A repeated release counts once.")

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

#define PFL_OVERHEAD_FIGURES(X, t) \
    X(t, unit, TEXT, "`cycles` or `ns`.") \
    X(t, count, COUNT, "Samples.") \
    X(t, min, REAL, "The least; null with no samples, as are the next but `sum`.") \
    X(t, max, REAL, "The greatest.") \
    X(t, sum, REAL, "Their sum.") \
    X(t, mean, REAL, "Their mean.") \
    X(t, median, REAL, "Percentiles interpolate linearly at rank (n - 1) * p, from 0.") \
    X(t, p95, REAL, "The 95th percentile.") \
    X(t, p99, REAL, "The 99th.") \
    X(t, p999, REAL, "The 99.9th.") \
    X(t, variance, REAL, "Divided by n.") \
    X(t, stddev, REAL, "The square root of `variance`.") \
    X(t, incomplete, COUNT, "STARTs with no usable END, as ft2csv counts them.") \
    X(t, interrupted, COUNT, "Pairs dropped for an interrupt, as ft2csv counts them.") \
    X(t, non_rt, COUNT, "Samples dropped because no real-time task was involved.") \
    X(t, silent, COUNT, "STARTs that ft2csv drops without counting them. `overhead_losses` has the reasons.") \
    X(t, struck_out, COUNT, "STARTs that ftsort strikes out for their time.") \
    X(t, cut, COUNT, "Samples left out by `--equal-samples`.") \
    X(t, doubtful, FLAG, "So many samples were lost that the maximum cannot be trusted.") \
    X(t, latency, FLAG, "It was recorded as a duration in ns, and not as a pair.") \
    X(t, cpu_mhz, REAL, "The clock rate by which cycles became ns; null if there was none, or several.") \
    X(t, traces, COUNT, "How many sources have the event.") \
    X(t, labels, JSON, "Those of the source, or the keys and values of the group.")

#define PFL_COLUMNS_overheads(X, t) \
    X(t, event, TEXT, "As in `overhead_samples`.") \
    PFL_OVERHEAD_FIGURES(X, t)

#define PFL_COLUMNS_overheads_by_cpu(X, t) \
    X(t, event, TEXT, "As in `overhead_samples`.") \
    X(t, cpu, ID, "The CPU of the START.") \
    PFL_OVERHEAD_FIGURES(X, t)

#define PFL_COLUMNS_overhead_histogram(X, t) \
    X(t, event, TEXT, "As in `overheads`.") \
    X(t, unit, TEXT, "As in `overheads`.") \
    X(t, low, REAL, "The bin holds the values from this one on.") \
    X(t, high, REAL, "And below this one.") \
    X(t, count, COUNT, "Its samples.") \
    X(t, labels, JSON, "As in `overheads`.")

#define PFL_COLUMNS_overhead_cdf(X, t) \
    X(t, event, TEXT, "As in `overheads`.") \
    X(t, unit, TEXT, "As in `overheads`.") \
    X(t, value, REAL, "The value of a sample. The least and the greatest are always there.") \
    X(t, count, COUNT, "The samples that are no greater.") \
    X(t, fraction, REAL, "Their share of all.") \
    X(t, labels, JSON, "As in `overheads`.")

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

#define PFL_COLUMNS_schedule(X, t) \
    X(t, cpus, COUNT, "CPUs that have any record.") \
    X(t, tasks, COUNT, "Tasks.") \
    X(t, utilization, REAL, "The sum of cost over period.") \
    X(t, start, TIME, "The earliest release or slice.") \
    X(t, duration, DURATION, "From there to the latest completion or end of a slice.") \
    X(t, busy, DURATION, "The sum of all slices.") \
    X(t, jobs, COUNT, "Jobs that completed.") \
    X(t, missed, COUNT, "Those that did so after their deadline.") \
    X(t, incomplete, COUNT, "Jobs that never completed.") \
    X(t, max_tardiness, DURATION, "The greatest tardiness.") \
    X(t, preemptions, COUNT, "The sum over the jobs.") \
    X(t, migrations, COUNT, "The sum over the jobs.")

#define PFL_COLUMNS_task_stats(X, t) \
    X(t, pid, INT, "Row of `tasks`.") \
    X(t, name, TEXT, "As in `tasks`.") \
    X(t, cost, DURATION, "As in `tasks`.") \
    X(t, period, DURATION, "As in `tasks`.") \
    X(t, jobs, COUNT, "Jobs that completed.") \
    X(t, missed, COUNT, "Those that did so after their deadline.") \
    X(t, miss_ratio, REAL, "Their share; null with no jobs, as are tardiness and response times.") \
    X(t, max_tardiness, DURATION, "The greatest tardiness.") \
    X(t, mean_tardiness, REAL, "In ns, over all jobs.") \
    X(t, min_response, DURATION, "The shortest response time.") \
    X(t, mean_response, REAL, "In ns, as are the percentiles.") \
    X(t, median_response, REAL, "Percentiles are as in `overheads`.") \
    X(t, p95_response, REAL, "The 95th percentile.") \
    X(t, p99_response, REAL, "The 99th.") \
    X(t, max_response, DURATION, "The longest.") \
    X(t, busy, DURATION, "The sum of its slices.") \
    X(t, suspensions, COUNT, "How often it blocked.") \
    X(t, blocking, DURATION, "For how long in all.") \
    X(t, max_blocking, DURATION, "The longest suspension, or 0.") \
    X(t, preemptions, COUNT, "The sum over its jobs.") \
    X(t, migrations, COUNT, "The sum over its jobs.") \
    X(t, incomplete, COUNT, "Jobs that never completed.") \
    X(t, lost_jobs, COUNT, "Jobs whose release or completion was lost.")

// clang-format on
