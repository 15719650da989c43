// The sends and receives that wait for their partner. MPI keeps the order in which they were posted between two
// processes, for each communicator and tag.
#pragma once

#include "base/map.h"
#include "subjects/mpi/matching/merge.h"

struct pfl_queue_key {
    uint64_t ends;     /**< The sending process, above the receiving one. */
    uint64_t envelope; /**< The communicator, above the tag. */
};

/** It stays in the table when it runs empty, since most are soon used again. */
struct pfl_queue {
    struct pfl_queue_key key;
    uint32_t newest; /**< An index of `pending`, or PFL_NONE. */
    bool used, sends;
};

/** Those of one queue form a ring. */
struct pfl_pending {
    struct pfl_record_place place; /**< The array is PFL_NONE in a free one. */
    uint32_t next;
};

/** A zeroed one is empty. */
struct pfl_queues {
    struct pfl_queue *table;
    size_t mask, used;
    VEC(struct pfl_pending) pending;
    uint32_t first_free; /**< An index of `pending` plus one. */
};

void pfl_queues_free(struct pfl_queues *queues);

/** Makes room for `count` calls of pfl_queues_meet(). */
MUST_USE pfl_error *pfl_queues_reserve(struct pfl_queues *queues, size_t count);

static inline struct pfl_queue *pfl_queue_seek(const struct pfl_queues *queues, struct pfl_queue_key key)
{
    for (size_t i = pfl_hash(key.ends, key.envelope);; i++) {
        struct pfl_queue *queue = &queues->table[i & queues->mask];
        if (likely(queue->key.ends == key.ends && queue->key.envelope == key.envelope) || !queue->used)
            return queue;
    }
}

/** Takes the oldest partner of a send or receive out of its queue. Without one, it lets that wait, and says no. */
static inline bool pfl_queues_meet(struct pfl_queues *queues, struct pfl_queue_key key, bool sends,
                                   struct pfl_record_place place, struct pfl_record_place *partner)
{
    struct pfl_queue *queue = pfl_queue_seek(queues, key);
    if (unlikely(!queue->used)) {
        *queue = (struct pfl_queue){key, PFL_NONE, true};
        queues->used++;
    }
    struct pfl_pending *pending = queues->pending.at;
    uint32_t newest = queue->newest;
    if (newest != PFL_NONE && queue->sends != sends) {
        uint32_t oldest = pending[newest].next;
        *partner = pending[oldest].place;
        queue->newest = oldest == newest ? PFL_NONE : newest;
        pending[newest].next = pending[oldest].next;
        pending[oldest] = (struct pfl_pending){{PFL_NONE}, queues->first_free};
        queues->first_free = oldest + 1;
        return true;
    }
    uint32_t index = queues->first_free - 1;
    if (likely(queues->first_free))
        queues->first_free = pending[index].next;
    else
        index = (uint32_t)queues->pending.count++;
    pending[index] = (struct pfl_pending){place, index};
    if (newest != PFL_NONE) {
        pending[index].next = pending[newest].next;
        pending[newest].next = index;
    }
    queue->newest = index;
    queue->sends = sends;
    return false;
}
