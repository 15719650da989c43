// Profiles of chosen periods of chosen tracks: which regions ran then. The periods are known only once messages are
// matched, and keeping every slice until then would cost more than reading them again. One scan fills all profiles.
#pragma once

#include "subjects/mpi/regions.h"

enum { PFL_PERIOD_PROFILES = 4 };

struct pfl_period_sums {
    int64_t of[PFL_PERIOD_PROFILES];
};

typedef VEC(struct pfl_period_sums) pfl_period_sum_list;

/** A zeroed one may be freed. */
struct pfl_period_profiles {
    const struct pfl_study *study;
    size_t track_count;
    struct pfl_period_weights *tracks;
    struct pfl_revisit *revisits; /**< By track. With these in its request, the first scan notes where to resume. */
    pfl_period_sum_list by_name;  /**< The result: each region's own time in the periods, times their weights. */
};

MUST_USE pfl_error *pfl_period_profiles_init(struct pfl_period_profiles *profiles, const struct pfl_study *study);
void pfl_period_profiles_free(struct pfl_period_profiles *profiles);

/** Adds a period to one profile. Periods may overlap; their weights then add up. */
MUST_USE pfl_error *pfl_period_profiles_add(struct pfl_period_profiles *profiles, unsigned profile, uint32_t track,
                                            struct pfl_period period, int weight);
/** Reads the tracks that have any period. */
MUST_USE pfl_error *pfl_period_profiles_scan(struct pfl_period_profiles *profiles);
