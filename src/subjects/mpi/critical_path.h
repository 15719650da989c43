// The critical path: back from the thread that ends last, and at the end of each wait across to its cause.
#pragma once

#include "subjects/mpi/imbalance.h"
#include "subjects/mpi/matching/calls.h"
#include "subjects/mpi/period_profiles.h"

/** Fills `critical_path`, adds the path to one of the profiles, and gives its length within the user's filter. */
MUST_USE pfl_error *pfl_walk_critical_path(const struct pfl_study *study, const struct pfl_threads *threads,
                                           const struct pfl_calls *calls, struct pfl_period_profiles *profiles,
                                           unsigned profile, int64_t *length);

/** Fills `critical_profile`, once the profiles are scanned. */
MUST_USE pfl_error *pfl_list_critical_profile(const struct pfl_study *study, const struct pfl_period_profiles *profiles,
                                              unsigned profile, int64_t length, const pfl_region_means *means);
