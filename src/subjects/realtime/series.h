// The samples and losses of overheads, for one source or for a group of them, and the tables that describe them.
#pragma once

#include "engine/study.h"
#include "subjects/realtime/distribution.h"
#include "table/schemas/litmus.h"

enum { PFL_EVENT_IDS = 256, PFL_FIRST_LATENCY = 200, PFL_LONGEST_EVENT = 31 };

/** One event in one unit, on one CPU or on all. */
struct pfl_series {
    uint32_t id;
    bool in_ns;
    uint32_t cpu; /**< PFL_NONE for all. */
    char event[PFL_LONGEST_EVENT + 1];
    double cpu_mhz;
    struct overhead_losses_row lost; /**< Only its counts. */
    int64_t cut, traces;
    int64_t records, missing_records; /**< Of the whole traces. */
    struct pfl_distribution distribution;
};

static inline bool pfl_is_latency(const struct pfl_series *series)
{
    return series->id >= PFL_FIRST_LATENCY;
}

/** A zeroed one is empty. */
struct pfl_series_set {
    VEC(struct pfl_series) list; /**< By id, unit and CPU, so an event's series for all CPUs follows the others. */
    struct pfl_buffer labels;
};

void pfl_series_set_free(struct pfl_series_set *set);

/** Adds the samples and counts of `more` to the set's series of the same id, unit and CPU, which is made if need be. */
MUST_USE pfl_error *pfl_series_add(struct pfl_series_set *set, const struct pfl_series *more);

/** Adds a series' rows to those of the four tables that are `wanted`. */
MUST_USE pfl_error *pfl_series_list(struct pfl_series *series, struct pfl_str labels, pfl_table_bits wanted,
                                    struct pfl_table_set *out);

/** Says if losses put the maximum in doubt. `group` is empty for a source. */
MUST_USE pfl_error *pfl_series_examine(const struct pfl_series *series, struct pfl_str group,
                                       struct pfl_findings *findings);
