// Sums each region's own time on each track, within the user's filter.
#pragma once

#include "import/path_sums.h"
#include "subjects/mpi/regions.h"

struct pfl_self_time {
    uint32_t track;
    pfl_name name;
    int64_t self;
    int64_t first_end; /**< When its first call returned. */
    bool in_mpi;
    bool useful; /**< Neither an MPI call nor, after pfl_self_times_mark_barriers(), an OpenMP barrier. */
};

/** A zeroed one may be freed. */
struct pfl_self_times {
    const struct pfl_study *study;
    pfl_name mpi;
    struct pfl_self_times_worker *workers;

    VEC(struct pfl_self_time) list; /**< In the order of the tracks. */
    int64_t total;
    int64_t in_init, init_end; /**< The time in MPI_Init, and when the last rank left it. */
};

MUST_USE pfl_error *pfl_self_times_init(struct pfl_self_times *times, struct pfl_study *study);
void pfl_self_times_free(struct pfl_self_times *times);

MUST_USE pfl_error *pfl_self_times_take(struct pfl_self_times *times, unsigned worker, const struct pfl_batch *slices);
void pfl_self_times_take_sums(struct pfl_self_times *times, unsigned worker, const struct pfl_path_sums *sums);
MUST_USE pfl_error *pfl_self_times_commit(struct pfl_self_times *times, unsigned worker);
/** `barriers` is as in `struct pfl_operations`. */
void pfl_self_times_mark_barriers(struct pfl_self_times *times, const struct pfl_map *barriers);
