// The computed tables of benchmark results, and of comparisons.
#pragma once

#include "table/schemas/answers.h"
#include "table/schemas/benchmarks.h"
#include "table/schemas/common.h"

// clang-format off

#define PFL_RESULTS_TABLES(T) \
    T(benchmarks, COMPUTED, "The statistics of each series; the file's own summary if it has no samples.") \
    T(comparison, COMPUTED, "Each series against its baseline. [comparing.md](comparing.md) has the method.") \
    T(geometric_means, COMPUTED, "Each configuration against its baseline over all benchmarks, by the deciding metric.") \
    T(causes, COMPUTED, "Where a change comes from, the largest contribution first.") \
    T(history, COMPUTED, "The median of each series in each result file, oldest first. It combines sources.") \
    T(steps, COMPUTED, "Where in that history a series changed. It combines sources.") \
    T(bisection, COMPUTED, "The commits that `bisect` has tried, oldest first. Only that command fills it.")

#define PFL_COLUMNS_benchmarks(X, t) \
    PFL_SERIES_COLUMNS(X, t) \
    X(t, count, COUNT, "The values of runs that succeeded.") \
    X(t, mean, REAL, "Their mean.") \
    X(t, median, REAL, "Their median.") \
    X(t, stddev, REAL, "Their standard deviation, with n - 1.") \
    X(t, min, REAL, "The lowest.") \
    X(t, p95, REAL, "The 95th percentile, interpolated linearly.") \
    X(t, max, REAL, "The highest.") \
    X(t, failed, COUNT, "Runs that failed.") \
    X(t, decides, FLAG, "It is the metric by which its benchmark is judged.") \
    X(t, summary_only, FLAG, "The figures are the file's own, since it has no samples.") \
    X(t, error, TEXT, "Why a run failed or was skipped.") \
    X(t, error_output, TEXT, "The tail of that run's stderr.")

#define PFL_COLUMNS_comparison(X, t) \
    X(t, benchmark, TEXT, "What was measured; `total` for the whole cost of profiles.") \
    X(t, config, TEXT, "The candidate's configuration.") \
    X(t, baseline_config, TEXT, "The baseline's.") \
    X(t, metric, TEXT, "Such as `wall`, `cpu` or `rss`.") \
    X(t, unit, TEXT, "The unit of `baseline` and `candidate`.") \
    X(t, gated, FLAG, "It counts for `--fail-on`.") \
    X(t, baseline, REAL, "The baseline's median.") \
    X(t, candidate, REAL, "The candidate's median.") \
    X(t, change, REAL, "The estimate, as a fraction: 0.05 is 5% more.") \
    X(t, low, REAL, "The lower end of its interval.") \
    X(t, high, REAL, "The upper end.") \
    X(t, verdict, TEXT, "`slower` (worse), `faster` (better), `same` or `inconclusive`; null if there is a `reason`.") \
    X(t, reason, TEXT, "Why there is no verdict: `too_few`, `summary_only`, `skipped`, `failed`, " \
                       "`baseline_failed`, `missing`, `new`, `other_unit`, `unclear` or `left_running`.") \
    X(t, threshold, REAL, "The least change that counts, as a fraction: `--threshold`, or the allowance for drift.") \
    X(t, level, REAL, "The chance that the interval misses the true change.") \
    X(t, p_value, REAL, "Two-sided, before any correction.") \
    X(t, paired, FLAG, "The runs were interleaved, and are compared round by round.") \
    X(t, baseline_count, COUNT, "The baseline's values, or files, that the test used.") \
    X(t, candidate_count, COUNT, "The candidate's.") \
    X(t, decides, FLAG, "It is the metric by which its benchmark is judged.") \
    X(t, higher_is_better, FLAG, "Then a rise is `faster`.") \
    X(t, baseline_benchmark, TEXT, "The baseline's name. It differs from `benchmark` for hyperfine's commands.") \
    X(t, by_file, FLAG, "Each file gave the test one value, its median.") \
    X(t, allows_drift, FLAG, "`threshold` is the allowance for drift.")

#define PFL_COLUMNS_geometric_means(X, t) \
    X(t, config, TEXT, "The candidate's configuration.") \
    X(t, baseline_config, TEXT, "The baseline's.") \
    X(t, benchmarks, COUNT, "How many benchmarks have a ratio.") \
    X(t, left_out, COUNT, "How many have none, since they failed or are missing.") \
    X(t, ratio, REAL, "The geometric mean of 1 + `change`; of its inverse for rates, if they are mixed with costs.") \
    X(t, low, REAL, "The same of the intervals' lower ends.") \
    X(t, high, REAL, "The same of their upper ends.")

#define PFL_COLUMNS_causes(X, t) \
    X(t, name, TEXT, "The function, region, file or event.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, metric, TEXT, "As in `profile`.") \
    X(t, difference, REAL, "The candidate's mean self cost per run, or for rates per second, less the baseline's.") \
    X(t, low, REAL, "The lower end of its t interval; null if it was not tested.") \
    X(t, high, REAL, "The upper end.") \
    X(t, significant, FLAG, "It was tested, and differs after Holm's correction.") \
    X(t, unit, TEXT, "The unit of the costs.") \
    X(t, baseline, REAL, "The baseline's mean self cost.") \
    X(t, candidate, REAL, "The candidate's.") \
    X(t, share, REAL, "`difference` as a fraction of the sum of all differences; null where names are missing.") \
    X(t, p_value, REAL, "Two-sided, before the correction; null if it was not tested.") \
    X(t, benchmark, TEXT, "The row of `comparison` that it explains.") \
    X(t, config, TEXT, "That row's configuration.")

#define PFL_COLUMNS_history(X, t) \
    PFL_SERIES_COLUMNS(X, t) \
    X(t, path, TEXT, "The result file.") \
    X(t, unix_ns, INT, "Its date, if it has one.") \
    X(t, count, COUNT, "Its values.") \
    X(t, median, REAL, "Their median.") \
    X(t, commit, TEXT, "The commit that the file has measured, if it says.")

#define PFL_COLUMNS_steps(X, t) \
    PFL_SERIES_COLUMNS(X, t) \
    X(t, path, TEXT, "The first result file after the step.") \
    X(t, unix_ns, INT, "Its date, if it has one.") \
    X(t, previous_path, TEXT, "The last one before it.") \
    X(t, before, REAL, "The median of the files' medians, back to the previous step.") \
    X(t, after, REAL, "The same up to the next.") \
    X(t, change, REAL, "As in `comparison`.") \
    X(t, verdict, TEXT, "`slower` or `faster`.") \
    X(t, p_value, REAL, "Corrected for the places that were tried; null if the files on one side are too few for a test.") \
    X(t, files_since, COUNT, "The result files from `path` to the newest.") \
    X(t, threshold, REAL, "As in `comparison`.") \
    X(t, gated, FLAG, "It counts for `--fail-on`: a deciding series' last step or standing slowdown, in the newest ten files.") \
    X(t, commit, TEXT, "The commit of `path`, if the file says.") \
    X(t, previous_commit, TEXT, "That of `previous_path`.")

#define PFL_COLUMNS_bisection(X, t) \
    X(t, commit, TEXT, "Its whole hash.") \
    X(t, subject, TEXT, "The first line of its message.") \
    X(t, change, REAL, "Against `baseline`, as a fraction; for a culprit, its own step.") \
    X(t, low, REAL, "The lower end of its interval.") \
    X(t, high, REAL, "The upper end.") \
    X(t, verdict, TEXT, "As in `comparison`; null for the good commit, and for one with an `error`.") \
    X(t, culprit, FLAG, "It is surely different from its parent, in the direction of the whole change.") \
    X(t, baseline, TEXT, "The commit that it was compared with.") \
    X(t, rounds, COUNT, "Of that comparison.") \
    X(t, suspect, FLAG, "It may hold a step, but commits that cannot be measured hide which one does.") \
    X(t, error, TEXT, "Why it cannot be built or measured.") \
    X(t, benchmark, TEXT, "The benchmark that the search followed.") \
    X(t, metric, TEXT, "Its deciding metric.")

// clang-format on

PFL_RESULTS_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_results_tables[];
