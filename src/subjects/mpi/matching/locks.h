// Tells the calls that take a lock, of a window or of OpenMP, whose release they waited for.
#pragma once

#include "subjects/mpi/matching/operations.h"

struct pfl_lock_release {
    uint32_t track; /**< PFL_NONE before the first. */
    int64_t time;
};

struct pfl_lock_state {
    struct pfl_lock_release last, last_exclusive;
    uint32_t owner; /**< The last track that took it exclusively, or PFL_NONE. */
};

/** A zeroed one is empty. */
struct pfl_locks {
    struct pfl_map index; /**< (target or process, window or lock) to an index of `states`. */
    VEC(struct pfl_lock_state) states;
};

void pfl_locks_free(struct pfl_locks *locks);

/** Takes each taking and releasing, in time order. */
MUST_USE pfl_error *pfl_match_lock(struct pfl_locks *locks, struct pfl_operations *operations, uint32_t track,
                                   const struct pfl_collective *part);
