// The tables of `scale`.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_SCALING_TABLES(T) \
    T(scaling, REPORTED, "A row for each size of run, the smallest first. Only [`scale`](scaling.md) gives it.") \
    T(scaling_profile, REPORTED, "Each function at each size, the most `lost` first. Only `scale` gives it.")

#define PFL_COLUMNS_scaling(X, t) \
    X(t, ranks, COUNT, "MPI ranks; 1 for a program without MPI.") \
    X(t, threads, COUNT, "The threads of all ranks. This is the size.") \
    X(t, runs, COUNT, "How many runs have this size.") \
    X(t, elapsed, DURATION, "The median of their elapsed times.") \
    X(t, speedup, REAL, "`efficiency` times this size over the smallest.") \
    X(t, efficiency, REAL, "The time that perfect scaling from the smallest size would take, over `elapsed`.") \
    X(t, least, DURATION, "The shortest of the runs.") \
    X(t, most, DURATION, "The longest.")

#define PFL_COLUMNS_scaling_profile(X, t) \
    X(t, name, TEXT, "As in `profile`. `[idle]` is the time for which threads were in no region, or off the CPU.") \
    X(t, ranks, COUNT, "With `threads`, the row of `scaling`.") \
    X(t, threads, COUNT, "The threads of all ranks.") \
    X(t, self, DURATION, "Its own time in the median run, as the mean per rank.") \
    X(t, lost, DURATION, "How much that is above perfect scaling. It is negative for a gain.")

// clang-format on

PFL_SCALING_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_scaling_tables[];
