// The calls in which a track may wait, and whom each waited for. Matching fills that in; later stages only read it.
#pragma once

#include "subjects/mpi/matching/records.h"
#include "subjects/mpi/regions.h"

/** A new kind needs a row in `pfl_wait_kinds`, and a matcher that passes it to pfl_offer_cause(). */
enum pfl_wait_kind {
    PFL_NO_WAIT,
    PFL_LATE_SENDER,
    PFL_LATE_RECEIVER,
    PFL_WAIT_AT_BARRIER,
    PFL_WAIT_AT_NXN,
    PFL_LATE_BROADCAST,
    PFL_EARLY_REDUCE,
    PFL_EARLY_SCAN,
    PFL_WAIT_AT_NONBLOCKING,
    PFL_WAIT_AT_FENCE,
    PFL_WAIT_AT_WINDOW_LOCK,
    PFL_WAIT_AT_FILE,
    PFL_WAIT_AT_INIT,
    PFL_WAIT_AT_FINALIZE,
    PFL_WAIT_AT_OMP_BARRIER,
    PFL_WAIT_AT_OMP_LOCK,
    PFL_FORKED, /**< No wait, but the critical path crosses to the thread that forked. */
    PFL_WAIT_KINDS
};

struct pfl_wait_words {
    const char *name;          /**< In tables. */
    const char *noun, *remedy; /**< In findings. */
};

extern const struct pfl_wait_words pfl_wait_kinds[PFL_WAIT_KINDS];

/** Whom a call met, besides its cause. */
enum pfl_company { PFL_ALONE, PFL_ITS_COMMUNICATOR, PFL_ITS_TEAM, PFL_ALL_RANKS };

struct pfl_mpi_call {
    int64_t end, start; /**< For an OpenMP barrier, `start` is later by the time that it ran tasks. */
    int64_t until;      /**< When `cause` arrived, but not after `end`. The call waited if that is after `start`. */
    uint32_t cause, path;
    uint32_t communicator; /**< Of the collective that `kind` tells of; else PFL_NONE. */
    enum pfl_wait_kind kind : 8;
    enum pfl_company company : 8;
    bool polls;
};

struct pfl_calls {
    struct pfl_record_store *store;
    uint32_t track_count;
    struct pfl_records *of; /**< By track, each in the order of returning. */
    pfl_track_paths *paths; /**< By track. */
    struct pfl_tree tree;
};

static ALWAYS_INLINE const struct pfl_mpi_call *pfl_call_at(const struct pfl_calls *calls, uint32_t track,
                                                            uint32_t index)
{
    return pfl_record_at(calls->store, &calls->of[track], sizeof(struct pfl_mpi_call), index);
}

static ALWAYS_INLINE struct pfl_mpi_call *pfl_call_to_write(const struct pfl_calls *calls, uint32_t track,
                                                            uint32_t index)
{
    return pfl_record_to_write(calls->store, &calls->of[track], sizeof(struct pfl_mpi_call), index);
}

static inline uint32_t pfl_call_node(const struct pfl_calls *calls, uint32_t track, const struct pfl_mpi_call *call)
{
    const pfl_track_paths *paths = &calls->paths[track];
    return call->path < paths->count ? paths->at[call->path].parent : 0;
}

static inline bool pfl_call_waits(const struct pfl_mpi_call *call)
{
    return call->kind != PFL_NO_WAIT && call->until > call->start;
}

static inline int64_t pfl_wait_within(const struct pfl_mpi_call *call, struct pfl_period window)
{
    struct pfl_period wait = {call->start, call->until};
    return call->kind == PFL_NO_WAIT ? 0 : pfl_period_length(pfl_period_overlap(wait, window));
}

static inline bool pfl_is_among_threads(enum pfl_wait_kind kind)
{
    return kind >= PFL_WAIT_AT_OMP_BARRIER;
}

/**
 * Tells a call that `cause` arrived at a time. It keeps the offer that best explains its wait, and says if this does.
 *
 * A call that completes several requests waits once: for its latest sender or collective, or else for its latest
 * receiver. A cause that came in time is kept too, since blame looks for when two tracks last met.
 */
static inline bool pfl_offer_cause(struct pfl_mpi_call *call, enum pfl_wait_kind kind, uint32_t cause, int64_t arrival)
{
    int64_t until = MIN(arrival, call->end);
    bool waits = until > call->start, for_receiver = kind == PFL_LATE_RECEIVER;
    bool better = call->kind == PFL_NO_WAIT ? waits || !for_receiver
                  : for_receiver == (call->kind == PFL_LATE_RECEIVER)
                      ? until > call->until
                      : waits && !(for_receiver && pfl_call_waits(call));
    if (!better || call->polls)
        return false;
    call->kind = kind;
    call->cause = cause;
    call->until = until;
    call->communicator = PFL_NONE;
    call->company = PFL_ALONE;
    return true;
}
