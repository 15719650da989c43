// What a subject hands to `compare` where a source's profile is not the thing to compare.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_COMPARED_TABLES(T) \
    T(compared_costs, COMPUTED, "The parts of a GPU's step or of a compilation, which `compare` takes in place of `profile`.")

#define PFL_COLUMNS_compared_costs(X, t) \
    X(t, metric, TEXT, "`step`; `gpu_span` for a trace without steps; or `compile_time`.") \
    X(t, name, TEXT, "An operator and its kernel, what the host did while the GPU was idle, or a header or template.") \
    X(t, amount, REAL, "Its part, in ns. Each instant counts once, so the parts add up to the whole.") \
    X(t, summed, FLAG, "The sources of a side add up to one run, as a build's do. Otherwise a job's ranks are averaged.")

// clang-format on

PFL_COMPARED_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_compared_cost_tables[];
