// Puts the sources of a trace on one time line.
#pragma once

#include "engine/trace.h"

enum pfl_clock_kind {
    PFL_CLOCK_NONE,    /**< The source has no events with a time, or could not be opened. */
    PFL_CLOCK_SHARED,  /**< It is placed by its Unix time. */
    PFL_CLOCK_ASSUMED, /**< It does not tell its Unix time, so it starts with the time line. */
    PFL_CLOCK_BY_HAND, /**< The same, and then the user moved it. */
};

struct pfl_clock {
    enum pfl_clock_kind kind;
    pfl_table_bits fills;
    int64_t start; /**< Of its first event, on the time line. */
    int64_t shift; /**< Added to the source's times, it gives nanoseconds from the start of the time line. */
};

struct pfl_clocks {
    struct pfl_clock *of;   /**< By source. */
    int64_t origin_unix_ns; /**< Of the start of the time line, or PFL_NULL_I64. */
    size_t assumed;         /**< How many sources are placed by assumption. 0 if only one has times. */
};

static inline void pfl_clocks_free(struct pfl_clocks *clocks)
{
    free(clocks->of);
}

/** Looks only at the sources that fill one of `tables`. The earliest of their events is at time 0. */
MUST_USE pfl_error *pfl_align_clocks(pfl_trace *trace, const struct pfl_job *job, pfl_table_list tables,
                                     struct pfl_clocks *out);

/** Warns of the sources that are placed by assumption. */
void pfl_clocks_warn(const pfl_trace *trace, const struct pfl_job *job, const struct pfl_clocks *clocks);

/** Sets each entry's `offset` from the option `align`. */
MUST_USE pfl_error *pfl_resolve_alignment(pfl_trace *trace);
