// Fills `imbalance`: how evenly the ranks, or the threads of a single process, share each region's time.
#pragma once

#include "subjects/mpi/self_times.h"
#include "subjects/mpi/threads.h"

/** By name, a region's mean time per rank; PFL_NULL_I64, or past the end, if no rank ran it. */
typedef VEC(int64_t) pfl_region_means;

/** Uses up `times->list`. `out` starts zeroed. */
MUST_USE pfl_error *pfl_list_imbalance(const struct pfl_study *study, const struct pfl_threads *threads,
                                       struct pfl_self_times *times, pfl_region_means *out);
