// The figures that experiment-scripts plots, for each trial of a tree of experiments.
#pragma once

#include "engine/trace.h"

/** Overheads first, then what comes from schedules. */
enum { PFL_PLOTTED_EVENTS = 8, PFL_PLOTTED = 14 };

extern const char *const pfl_plotted_names[PFL_PLOTTED];

/** A zeroed one is empty. */
struct pfl_moments {
    int64_t count;
    double min, max;
    long double mean, squares; /**< The sum of squared deviations. */
};

void pfl_moments_add(struct pfl_moments *moments, struct pfl_moments more);

static inline struct pfl_moments pfl_moments_of(double value)
{
    return (struct pfl_moments){1, value, value, value, 0};
}

/** The traces in one folder whose labels agree, but for the CPU. */
struct pfl_trial {
    char *labels;
    struct pfl_moments of[PFL_PLOTTED]; /**< Over its samples, or over its tasks. */
};

struct pfl_trials {
    VEC(struct pfl_trial) list;
    pfl_table_bits fills; /**< Of all sources. */
};

/** Reads the sources in parallel. `out` must be zeroed, and freed after a failure too. */
MUST_USE pfl_error *pfl_measure_trials(pfl_trace *trace, struct pfl_trials *out);
void pfl_trials_free(struct pfl_trials *trials);
