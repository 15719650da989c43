#include "subjects/mpi/traffic.h"

#include "subjects/mpi/tables.h"

/** A message's class is the number of bits in its length. The last is for an unknown length. */
enum { SIZE_CLASSES = 65, UNKNOWN_SIZE = SIZE_CLASSES - 1 };

struct volume {
    uint32_t sender, receiver;
    int64_t count, bytes;
};

struct pfl_traffic_worker {
    struct pfl_map index;
    VEC(struct volume) pairs; /**< Of the track that it is reading. */
    struct volume sizes[SIZE_CLASSES];
};

pfl_error *pfl_traffic_init(struct pfl_traffic *traffic, const struct pfl_study *study)
{
    traffic->study = study;
    return ALLOCATE(traffic->workers, study->workers);
}

void pfl_traffic_free(struct pfl_traffic *traffic)
{
    for (unsigned i = 0; traffic->workers && i < traffic->study->workers; i++) {
        pfl_map_free(&traffic->workers[i].index);
        free(traffic->workers[i].pairs.at);
    }
    free(traffic->workers);
}

static void add_message(struct volume *volume, int64_t bytes)
{
    volume->count++;
    volume->bytes += MAX(bytes, 0);
}

pfl_error *pfl_traffic_take(struct pfl_traffic *traffic, unsigned worker_number, const struct transfers_row *rows,
                            size_t count)
{
    struct pfl_traffic_worker *worker = &traffic->workers[worker_number];
    for (const struct transfers_row *row = rows; row < rows + count; row++) {
        if (!row->sends || row->time == PFL_NULL_I64 || !pfl_is_shown(traffic->study, row->track, row->time))
            continue;
        size_t index = pfl_map_get(&worker->index, 0, row->peer);
        if (index == PFL_NONE) {
            index = worker->pairs.count;
            TRY(VEC_PUSH(&worker->pairs, (struct volume){row->track, row->peer}));
            TRY(pfl_map_put(&worker->index, 0, row->peer, index));
        }
        int64_t bytes = row->bytes;
        add_message(&worker->pairs.at[index], bytes);
        add_message(&worker->sizes[bytes < 0 ? UNKNOWN_SIZE
                                   : bytes   ? 64 - __builtin_clzll((uint64_t)bytes)
                                             : 0],
                    bytes);
    }
    return NULL;
}

static int by_receiver(const void *left, const void *right)
{
    const struct volume *a = left, *b = right;
    return ORDER(a->receiver, b->receiver);
}

pfl_error *pfl_traffic_commit(struct pfl_traffic *traffic, unsigned worker_number)
{
    const struct pfl_study *study = traffic->study;
    struct pfl_traffic_worker *worker = &traffic->workers[worker_number];
    VEC_SORT(&worker->pairs, by_receiver);
    for (size_t i = 0; i < worker->pairs.count; i++) {
        struct volume pair = worker->pairs.at[i];
        TRY(message_matrix_add(study->out->of[TABLE_message_matrix],
                               (struct message_matrix_row){pair.sender, pair.receiver, pfl_rank_of(study, pair.sender),
                                                           pfl_rank_of(study, pair.receiver), pair.count, pair.bytes}));
    }
    worker->pairs.count = 0;
    pfl_map_free(&worker->index);
    return NULL;
}

pfl_error *pfl_list_message_sizes(const struct pfl_traffic *traffic)
{
    for (unsigned bits = 0; bits < SIZE_CLASSES; bits++) {
        struct message_sizes_row row = {PFL_NULL_I64, PFL_NULL_I64};
        for (unsigned worker = 0; worker < traffic->study->workers; worker++) {
            row.count += traffic->workers[worker].sizes[bits].count;
            row.bytes += traffic->workers[worker].sizes[bits].bytes;
        }
        if (bits == UNKNOWN_SIZE) {
            row.bytes = PFL_NULL_I64;
        } else {
            row.least = (int64_t)(PFL_BIT(bits) / 2);
            row.most = (int64_t)(PFL_BIT(bits) - 1);
        }
        if (row.count)
            TRY(message_sizes_add(traffic->study->out->of[TABLE_message_sizes], row));
    }
    return NULL;
}
