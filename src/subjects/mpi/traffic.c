// The communication matrix, and the sizes of messages.
#include "subjects/mpi/parallel.h"
#include "subjects/mpi/tables.h"

enum { UNKNOWN_SIZE = PFL_SIZE_CLASSES - 1 };

static void add_message(struct pfl_traffic *traffic, int64_t bytes)
{
    traffic->count++;
    traffic->bytes += MAX(bytes, 0);
}

pfl_error *pfl_take_traffic(const struct pfl_parallel *parallel, struct pfl_parallel_worker *worker,
                            const struct pfl_batch *transfers)
{
    struct transfers_arrays rows = transfers_of(transfers);
    for (size_t i = 0; i < transfers->rows; i++) {
        if (!rows.sends[i] || rows.time[i] == PFL_NULL_I64 || !pfl_is_shown(parallel, rows.track[i], rows.time[i]))
            continue;
        size_t index = pfl_map_get(&worker->traffic_index, 0, rows.peer[i]);
        if (index == PFL_NONE) {
            index = worker->traffic.count;
            TRY(VEC_PUSH(&worker->traffic, (struct pfl_traffic){rows.track[i], rows.peer[i]}));
            TRY(pfl_map_put(&worker->traffic_index, 0, rows.peer[i], index));
        }
        int64_t bytes = rows.bytes[i];
        add_message(&worker->traffic.at[index], bytes);
        add_message(&worker->sizes[bytes < 0 ? UNKNOWN_SIZE
                                   : bytes   ? 64 - __builtin_clzll((uint64_t)bytes)
                                             : 0],
                    bytes);
    }
    return NULL;
}

static int by_receiver(const void *left, const void *right)
{
    const struct pfl_traffic *a = left, *b = right;
    return ORDER(a->receiver, b->receiver);
}

pfl_error *pfl_commit_traffic(struct pfl_parallel *parallel, struct pfl_parallel_worker *worker)
{
    VEC_SORT(&worker->traffic, by_receiver);
    for (size_t i = 0; i < worker->traffic.count; i++)
        TRY(VEC_PUSH(&parallel->traffic, worker->traffic.at[i]));
    worker->traffic.count = 0;
    pfl_map_free(&worker->traffic_index);
    return NULL;
}

static pfl_error *list_sizes(const struct pfl_parallel *parallel)
{
    for (unsigned bits = 0; bits < PFL_SIZE_CLASSES; bits++) {
        struct message_sizes_row row = {PFL_NULL_I64, PFL_NULL_I64};
        for (unsigned worker = 0; worker < parallel->study->workers; worker++) {
            row.count += parallel->workers[worker].sizes[bits].count;
            row.bytes += parallel->workers[worker].sizes[bits].bytes;
        }
        if (bits == UNKNOWN_SIZE) {
            row.bytes = PFL_NULL_I64;
        } else {
            row.least = (int64_t)(PFL_BIT(bits) / 2);
            row.most = (int64_t)(PFL_BIT(bits) - 1);
        }
        if (row.count)
            TRY(message_sizes_add(&parallel->study->out->of[TABLE_message_sizes], row));
    }
    return NULL;
}

pfl_error *pfl_list_traffic(struct pfl_parallel *parallel)
{
    for (size_t i = 0; i < parallel->traffic.count; i++) {
        const struct pfl_traffic *pair = &parallel->traffic.at[i];
        TRY(message_matrix_add(
            &parallel->study->out->of[TABLE_message_matrix],
            (struct message_matrix_row){pair->sender, pair->receiver, pfl_rank_of(parallel, pair->sender),
                                        pfl_rank_of(parallel, pair->receiver), pair->count, pair->bytes}));
    }
    return list_sizes(parallel);
}
