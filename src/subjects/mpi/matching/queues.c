#include "subjects/mpi/matching/queues.h"

enum { LARGEST_FOR_EMPTY = 1 << 14 };

void pfl_queues_free(struct pfl_queues *queues)
{
    free(queues->table);
    free(queues->pending.at);
}

static bool is_waiting(const struct pfl_queue *queue)
{
    return queue->used && queue->newest != PFL_NONE;
}

// The table is at most half full. When it is built anew it loses the empty queues, so tags that never repeat cost no
// memory.
pfl_error *pfl_queues_reserve(struct pfl_queues *queues, size_t count)
{
    if (queues->pending.count + count >= PFL_NONE)
        return pfl_no_memory();
    TRY(VEC_RESERVE(&queues->pending, queues->pending.count + count));
    size_t old_size = queues->table ? queues->mask + 1 : 0, waiting = 0, size = 2;
    if (old_size && (queues->used + count) * 2 <= old_size)
        return NULL;
    for (size_t i = 0; i < old_size; i++)
        waiting += is_waiting(&queues->table[i]);
    // Queues that are empty only for the moment would soon fill a table that fits just the others.
    while (size < (waiting + count) * 4 || size < MIN(old_size * 2, LARGEST_FOR_EMPTY))
        size *= 2;
    struct pfl_queue *table;
    TRY(ALLOCATE(table, size));
    SCOPED_FREE struct pfl_queue *old = queues->table;
    queues->table = table;
    queues->mask = size - 1;
    queues->used = waiting;
    for (size_t i = 0; i < old_size; i++)
        if (is_waiting(&old[i]))
            *pfl_queue_seek(queues, old[i].key) = old[i];
    return NULL;
}
