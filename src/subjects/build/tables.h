// The table that says what a compiler spent its time on.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_BUILD_TABLES(T) \
    T(build_costs, COMPUTED, "What clang's `-ftime-trace` files spend their time on, summed over all of them; see [chrome.md](chrome.md#clang).")

#define PFL_COLUMNS_build_costs(X, t) \
    X(t, kind, TEXT, "`header`, `template`, `function` for optimising one, or `other`.") \
    X(t, name, TEXT, "The header, template or function; for `other`, the compiler's phase.") \
    X(t, count, COUNT, "How often it was read, instantiated or optimised.") \
    X(t, total, DURATION, "With the headers and templates that it needs. Recursion counts once.") \
    X(t, self, DURATION, "Without them. The column adds up to the time of all compilations.")

// clang-format on

PFL_BUILD_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_build_tables[];
