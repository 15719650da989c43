// The single values of each series, which a page draws as dots.
#pragma once

#include "base/vec.h"

typedef VEC(double) pfl_values;

/** A zeroed one is empty. */
struct pfl_runs {
    VEC(pfl_values) by_row; /**< Of the table `benchmarks`. Each row's values are sorted, and in its unit. */
};

static inline void pfl_runs_free(struct pfl_runs *runs)
{
    for (size_t i = 0; i < runs->by_row.count; i++)
        free(runs->by_row.at[i].at);
    free(runs->by_row.at);
}
