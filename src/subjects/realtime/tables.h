// The computed tables of overhead traces and schedules.
#pragma once

#include "table/schemas/answers.h"
#include "table/schemas/common.h"
#include "table/schemas/litmus.h"

// clang-format off

#define PFL_REALTIME_TABLES(T) \
    T(overheads, COMPUTED, "Exact statistics for each event of each source, or with `--group-by` of each group.") \
    T(overheads_by_cpu, COMPUTED, "The same for each CPU.") \
    T(overhead_histogram, COMPUTED, "The bins that hold samples. There are 20 to a power of ten, the same for all events.") \
    T(overhead_cdf, COMPUTED, "Exact points of the cumulative distribution: one per 0.1%, and more in the tail.") \
    T(schedule, COMPUTED, "Totals of a schedule.") \
    T(task_stats, COMPUTED, "Deadlines, response times and blocking for each task. A repeated release counts once.")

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

PFL_REALTIME_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_realtime_tables[];
