// Keeps what matching needs of a scan: a record for each send, receive and collective, and one for each call that
// completes any. It sees the whole trace, whatever the user's filter.
#pragma once

#include "import/transfer_sink.h"
#include "subjects/mpi/matching/calls.h"
#include "subjects/mpi/matching/clocks.h"
#include "subjects/mpi/matching/work.h"
#include "table/schemas/mpi_terms.h"

enum { PFL_PEER_BITS = 29, PFL_NO_PEER = (1 << PFL_PEER_BITS) - 1 };

/** A send or a receive. */
struct pfl_transfer {
    int64_t posted, time;
    uint32_t communicator, tag;
    uint32_t call; /**< The call that completes it, or PFL_NONE. */
    uint32_t peer : PFL_PEER_BITS;
    bool present : 1, sends : 1, has_details : 1;
};

/** What few transfers need. */
struct pfl_transfer_details {
    int64_t bytes;       /**< Of a send, if `deliveries` is wanted. */
    uint32_t call_track; /**< Another thread than the one that posted it may complete it. */
    uint32_t probe;      /**< How many calls before its own a probe found the message; 0 if none did. */
};

/** One member's part in a collective or an OpenMP barrier, or the taking or releasing of a lock. */
struct pfl_collective {
    int64_t start, end; /**< Of posting it, and of the call that completes it. A lock starts once it is held. */
    uint32_t call, communicator, members, root, place;
    enum pfl_pattern pattern : 8;
    bool sends, receives, blocking;
};

/** Half of a request that one thread posted and another completed. */
struct pfl_half_request {
    uint64_t request;
    int64_t time;
    uint32_t process, track, turn;
    bool completes;
};

struct pfl_operations {
    const struct pfl_study *study;
    uint32_t track_count;
    uint32_t *processes;          /**< By track: the first track of its process. */
    struct pfl_period *lifetimes; /**< By track: from its first entry to its last exit. */
    uint32_t process_count;       /**< Of those that are ranks. */
    bool has_threads;             /**< Some process has several tracks. */

    struct pfl_record_store store;
    struct pfl_records *transfers;   /**< By track, in the order of posting. A cancelled request leaves zeros. */
    struct pfl_records *details;     /**< Likewise, but only those that have any are written. */
    struct pfl_records *collectives; /**< Likewise. */
    struct pfl_calls calls;
    struct pfl_timelines work;

    pthread_mutex_t lock; /**< Guards these two during the scan. */
    VEC(struct pfl_half_request) halves;
    struct pfl_map barriers; /**< Has the key (0, name) for each region that is an OpenMP barrier or lock. */

    struct pfl_rank_clocks clocks;
    struct pfl_work_sink sink;

    pfl_name patterns[PFL_PATTERNS];
    bool with_bytes;
    struct pfl_operations_worker *workers;
};

/** Destroy `*out` even if this fails. */
MUST_USE pfl_error *pfl_operations_create(const struct pfl_study *study, struct pfl_operations **out);
void pfl_operations_destroy(struct pfl_operations *operations);

void pfl_operations_request(const struct pfl_operations *operations, bool with_work, struct pfl_request *request);
MUST_USE pfl_error *pfl_operations_take(struct pfl_operations *operations, unsigned worker,
                                        const struct pfl_batch *batch);
MUST_USE pfl_error *pfl_operations_take_transfers(struct pfl_operations *operations, unsigned worker,
                                                  const struct transfers_row *rows, size_t count);
MUST_USE pfl_error *pfl_operations_commit(struct pfl_operations *operations, unsigned worker);

/** Moves all times onto the corrected clocks, and forgets what matching has found. */
MUST_USE pfl_error *pfl_operations_correct(struct pfl_operations *operations);

static ALWAYS_INLINE const struct pfl_transfer *pfl_transfer_at(struct pfl_operations *operations, uint32_t track,
                                                                uint32_t turn)
{
    return pfl_record_at(&operations->store, &operations->transfers[track], sizeof(struct pfl_transfer), turn);
}

static ALWAYS_INLINE struct pfl_transfer *pfl_transfer_to_write(struct pfl_operations *operations, uint32_t track,
                                                                uint32_t turn)
{
    return pfl_record_to_write(&operations->store, &operations->transfers[track], sizeof(struct pfl_transfer), turn);
}

static ALWAYS_INLINE struct pfl_transfer_details
pfl_details_of(struct pfl_operations *operations, const struct pfl_transfer *transfer, uint32_t track, uint32_t turn)
{
    if (likely(!transfer->has_details))
        return (struct pfl_transfer_details){.call_track = track};
    return *(const struct pfl_transfer_details *)pfl_record_at(&operations->store, &operations->details[track],
                                                               sizeof(struct pfl_transfer_details), turn);
}

static inline void pfl_set_details(struct pfl_operations *operations, uint32_t track, uint32_t turn,
                                   struct pfl_transfer_details details)
{
    pfl_transfer_to_write(operations, track, turn)->has_details = true;
    memcpy(pfl_record_to_write(&operations->store, &operations->details[track], sizeof details, turn), &details,
           sizeof details);
}

static inline const struct pfl_collective *pfl_collective_at(struct pfl_operations *operations, uint32_t track,
                                                             uint32_t index)
{
    return pfl_record_at(&operations->store, &operations->collectives[track], sizeof(struct pfl_collective), index);
}
