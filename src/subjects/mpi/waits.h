// Sums the waits within the user's filter, and fills `waits`.
#pragma once

#include "subjects/mpi/matching/calls.h"

/** The waits of one kind on one call path. */
struct pfl_wait_group {
    enum pfl_wait_kind kind;
    uint32_t node;
    int64_t duration;
};

struct pfl_wait_sums {
    VEC(struct pfl_wait_group) groups; /**< The costliest first. Free `at` when done. */
    int64_t total;
    int64_t between_processes; /**< How many calls waited in MPI. */
};

/** `out` starts zeroed. */
MUST_USE pfl_error *pfl_sum_waits(const struct pfl_study *study, const struct pfl_calls *calls,
                                  struct pfl_wait_sums *out);
