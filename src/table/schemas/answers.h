// The computed tables that any subject may fill.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_ANSWER_TABLES(T) \
    T(summary, COMPUTED, "Totals for each metric that has samples or slices.") \
    T(findings, COMPUTED, "What is wrong, or what to know before trusting the figures; the gravest first.") \
    T(profile, COMPUTED, "Cost by function or region, the highest self cost first within each metric.")

#define PFL_COLUMNS_summary(X, t) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `total`.") \
    X(t, table, TEXT, "`samples` or `slices`.") \
    X(t, count, COUNT, "Samples or calls.") \
    X(t, total, AMOUNT, "The sum of all weights or self times.") \
    X(t, tracks, COUNT, "Tracks that have any.") \
    X(t, processes, COUNT, "The processes that those belong to.") \
    X(t, ranks, COUNT, "How many of the processes are MPI ranks.") \
    X(t, start, TIME, "The earliest time.") \
    X(t, duration, DURATION, "From there to the latest.") \
    X(t, program, TEXT, "The name of the process with the most samples.") \
    X(t, off_cpu, FLAG, "As in `metrics`.") \
    X(t, of_regions, FLAG, "`count` is of calls, as in a trace or a Cube profile.") \
    X(t, whole, AMOUNT, "`total` without `--focus`, `--ignore` and `--hide`. Percentages are of this.")

#define PFL_COLUMNS_findings(X, t) \
    X(t, rule, TEXT, "One of those in [findings.md](findings.md).") \
    X(t, severity, TEXT, "`warning` or `note`.") \
    X(t, subject, TEXT, "The module, file, event, task or rank that it is about; null for the whole source.") \
    X(t, message, TEXT, "The evidence and a remedy.") \
    X(t, share, REAL, "The part of the samples or of the time that is at stake, up to 1; null if there is none.")

#define PFL_COLUMNS_profile(X, t) \
    X(t, metric, TEXT, "The event, or `time` for slices.") \
    X(t, unit, TEXT, "The unit of `self` and `total`.") \
    X(t, name, TEXT, "The function or region. Code without a symbol is `MODULE+0xADDRESS`, or `[unknown]`.") \
    X(t, module, TEXT, "The base name of its file.") \
    X(t, count, COUNT, "Samples whose innermost frame it is, or calls.") \
    X(t, total_count, COUNT, "Samples with it anywhere on the stack, or calls that are not recursive.") \
    X(t, self, AMOUNT, "The weight of the `count` samples, or exclusive time.") \
    X(t, total, AMOUNT, "The weight of the `total_count` samples, or inclusive time. Recursion counts once.")

// clang-format on

PFL_ANSWER_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_answer_tables[];
