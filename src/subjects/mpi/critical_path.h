// The critical path: back from the thread that ends last, and at the end of each wait across to its cause.
#pragma once

#include "subjects/mpi/imbalance.h"

/** By name, a region's own time on the path, within the user's filter. Name 0 is the time outside all regions. */
typedef VEC(int64_t) pfl_critical_times;

/** Fills `critical_path`. `out` starts zeroed, and is filled if the scan kept the tracks' work. */
MUST_USE pfl_error *pfl_walk_critical_path(struct pfl_operations *operations, const struct pfl_threads *threads,
                                           pfl_critical_times *out);

/** What sharing a region's work evenly could save; PFL_NULL_I64 if no rank ran it. */
int64_t pfl_critical_imbalance(const pfl_critical_times *times, const pfl_region_means *means, pfl_name name);

MUST_USE pfl_error *pfl_list_critical_profile(const struct pfl_study *study, const pfl_critical_times *times,
                                              const pfl_region_means *means);
