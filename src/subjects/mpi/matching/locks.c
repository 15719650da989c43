#include "subjects/mpi/matching/locks.h"

void pfl_locks_free(struct pfl_locks *locks)
{
    pfl_map_free(&locks->index);
    free(locks->states.at);
}

static pfl_error *find_state(struct pfl_locks *locks, uint32_t target, uint64_t lock, size_t *out)
{
    *out = MIN(pfl_map_get(&locks->index, target, lock), locks->states.count);
    if (*out < locks->states.count)
        return NULL;
    TRY(VEC_PUSH(&locks->states, (struct pfl_lock_state){{PFL_NONE}, {PFL_NONE}, PFL_NONE}));
    return pfl_map_put(&locks->index, target, lock, *out);
}

static void wait_for(struct pfl_mpi_call *call, enum pfl_wait_kind kind, uint32_t track,
                     struct pfl_lock_release release)
{
    if (release.track != PFL_NONE && release.track != track && release.time > call->start)
        pfl_offer_cause(call, kind, release.track, release.time);
}

// MPI_Win_lock_all has no target. It shares every target's lock, so the window's own state hears of all their releases.
pfl_error *pfl_match_lock(struct pfl_locks *locks, struct pfl_operations *operations, uint32_t track,
                          const struct pfl_collective *part)
{
    bool in_team = part->pattern == PFL_OMP_LOCK || part->pattern == PFL_OMP_UNLOCK;
    uint64_t lock = (uint64_t)in_team << 32 | part->communicator;
    size_t own_index, whole_index;
    TRY(find_state(locks, in_team ? operations->processes[track] : part->root, lock, &own_index));
    whole_index = own_index;
    if (!in_team)
        TRY(find_state(locks, PFL_NONE, lock, &whole_index));
    struct pfl_lock_state *own = &locks->states.at[own_index], *whole = &locks->states.at[whole_index];
    if (part->pattern == PFL_OMP_UNLOCK || part->pattern == PFL_WINDOW_UNLOCK) {
        own->last = (struct pfl_lock_release){track, part->end};
        if (own->owner == track)
            own->last_exclusive = whole->last_exclusive = own->last;
        return NULL;
    }
    struct pfl_mpi_call *call = pfl_call_to_write(&operations->calls, track, part->call);
    enum pfl_wait_kind kind = in_team ? PFL_WAIT_AT_OMP_LOCK : PFL_WAIT_AT_WINDOW_LOCK;
    bool shared = part->pattern == PFL_SHARED_WINDOW_LOCK;
    own->owner = shared ? PFL_NONE : track;
    wait_for(call, kind, track, shared ? own->last_exclusive : own->last);
    if (!shared)
        wait_for(call, kind, track, whole->last);
    return NULL;
}
