// Measures which regions ran in chosen periods of chosen tracks. Those are known only once messages are matched, and
// keeping every slice until then would cost more than reading them again.
#pragma once

#include "subjects/mpi/regions.h"

/** One probe for each group of waits that is explained, and one for the critical path. */
enum { PFL_BLAME_PROBES = 3, PFL_CRITICAL_PROBE = PFL_BLAME_PROBES, PFL_PROBES };

/** Where a probe's weight changes. */
struct pfl_edge {
    int64_t time;
    int64_t weight; /**< The change, until the probes are run; then the weight from here on. */
    int64_t area;   /**< The weighted time before it. */
};

struct pfl_probed_track {
    VEC(struct pfl_edge) edges[PFL_PROBES];
};

struct pfl_probe_sums {
    int64_t of[PFL_PROBES];
};

typedef VEC(struct pfl_probe_sums) pfl_probe_sum_list;

/** A zeroed one may be freed. */
struct pfl_probes {
    const struct pfl_study *study;
    size_t track_count;
    struct pfl_probed_track *tracks;
    struct pfl_revisit *revisits; /**< By track. The first scan should get them. */
    pfl_probe_sum_list by_name;   /**< The result: each region's own time in the periods, times their weights. */
};

MUST_USE pfl_error *pfl_probes_init(struct pfl_probes *probes, const struct pfl_study *study);
void pfl_probes_free(struct pfl_probes *probes);

/** Periods may overlap. Their weights then add up. */
MUST_USE pfl_error *pfl_probe(struct pfl_probes *probes, unsigned probe, uint32_t track, struct pfl_period period,
                              int weight);
/** Reads the tracks that have any period. */
MUST_USE pfl_error *pfl_probes_run(struct pfl_probes *probes);
