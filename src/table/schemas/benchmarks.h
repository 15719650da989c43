// What readers tell of benchmark results.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_BENCHMARK_TABLES(T) \
    T(measurements, COMMON, "One row for each value that a benchmark gave, and for each run that failed.") \
    T(benchmark_series, NATIVE, "What a result file says of each benchmark, configuration and metric.") \
    T(benchmark_profiles, NATIVE, "The profiles that `bench --explain` recorded.")

#define PFL_SERIES_COLUMNS(X, t) \
    X(t, benchmark, TEXT, "What was measured.") \
    X(t, config, TEXT, "The configuration, command or parameters; may be empty.") \
    X(t, metric, TEXT, "Such as `wall`, `cpu` or `rss`.") \
    X(t, unit, TEXT, "The unit of the values.")

#define PFL_COLUMNS_measurements(X, t) \
    PFL_SERIES_COLUMNS(X, t) \
    X(t, round, INT, "The round of `bench`; in other files, the sample's number. Both count from 1.") \
    X(t, value, REAL, "Null if the run failed.") \
    X(t, ok, FLAG, "The run succeeded.") \
    X(t, series, ID, "Row of `benchmark_series`.")

#define PFL_COLUMNS_benchmark_series(X, t) \
    PFL_SERIES_COLUMNS(X, t) \
    X(t, series, ID, "Its number within the source.") \
    X(t, baseline, ID, "The series that it is compared with; null if there is none.") \
    X(t, decides, FLAG, "It is the metric by which its benchmark is judged.") \
    X(t, gated, FLAG, "Its comparison with the baseline counts for `--fail-on`.") \
    X(t, higher_is_better, FLAG, "As for a rate.") \
    X(t, exact, FLAG, "The file says that it has no noise.") \
    X(t, command, TEXT, "What was run.") \
    X(t, error, TEXT, "Why a run failed or was skipped.") \
    X(t, error_output, TEXT, "The tail of that run's stderr.") \
    X(t, stated_count, COUNT, "The number of samples, as the file's own summary gives it.") \
    X(t, stated_mean, REAL, "The mean in that summary.") \
    X(t, stated_median, REAL, "The median in that summary.") \
    X(t, identity, TEXT, "What its benchmark and configuration are matched by across files, whatever else a file holds, " \
                         "such as Go's package with the name. Null if their names are all that the file tells.") \
    X(t, unclear, FLAG, "Neither its name nor its unit says which way is better, so `--gate` must.") \
    X(t, left_running, TEXT, "What a run of the command left running. Its figures are then not of all its work.")

#define PFL_COLUMNS_benchmark_profiles(X, t) \
    PFL_SERIES_COLUMNS(X, t) \
    X(t, round, INT, "The round of profiles, from 1.") \
    X(t, name, TEXT, "As in `profile`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, self, REAL, "Its own cost in that run.")

// clang-format on

PFL_BENCHMARK_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_benchmark_tables[];
