// MPI keeps the order in which sends and receives were posted between two processes, for each communicator and tag.
// Going through all tracks in time order, only the messages under way need to be remembered. While one thread pairs a
// round of them, another can deliver those of the round before.
#include "subjects/mpi/matching/messages.h"

#include "base/long_work.h"
#include "subjects/mpi/tables.h"

/** A send or receive that waits for its partner. Those of one queue form a ring, and the map has the newest. */
struct pending {
    uint32_t track, turn, next;
    bool sends;
};

enum { ROUND = 4096, MOST_ROUNDS = 4 };

struct pair {
    struct pfl_record_place send, receive;
};

struct round {
    struct pair pairs[ROUND];
    size_t count;
};

struct matching {
    struct pfl_operations *operations;
    struct pfl_message_anomalies *anomalies;
    struct pfl_map routes; /**< (communicator, both processes) to a number. */
    struct pfl_map queues; /**< (route, tag) to an index of `pending`. */
    VEC(struct pending) pending;
    uint32_t first_free;
    bool with_deliveries;
    struct pfl_record_merge merge;
    struct pfl_record_place *places; /**< Those of the round that is being paired. */
    struct round *rounds;            /**< By slot. */
};

static int by_request(const void *left, const void *right)
{
    const struct pfl_half_request *a = left, *b = right;
    int order = ORDER(a->process, b->process);
    order = order ? order : ORDER(a->request, b->request);
    order = order ? order : ORDER(a->time, b->time);
    order = order ? order : ORDER(a->completes, b->completes);
    order = order ? order : ORDER(a->track, b->track);
    return order ? order : ORDER(a->turn, b->turn);
}

// The whole request takes the place of its posting.
static void join_halves(struct pfl_operations *operations, struct pfl_half_request first,
                        struct pfl_half_request second)
{
    struct pfl_transfer posting = *pfl_transfer_at(operations, first.track, first.turn);
    struct pfl_transfer completion = *pfl_transfer_at(operations, second.track, second.turn);
    if (posting.sends != completion.sends)
        return;
    struct pfl_transfer whole = posting.sends ? posting : completion;
    whole.posted = posting.posted;
    whole.call_track = completion.call_track;
    whole.call = completion.call;
    whole.probe = completion.probe;
    *pfl_transfer_at(operations, first.track, first.turn) = whole;
    pfl_transfer_at(operations, second.track, second.turn)->present = false;
}

pfl_error *pfl_join_requests(struct pfl_operations *operations)
{
    TRY(VEC_LONG_SORT(operations->study->job, &operations->halves, by_request));
    for (size_t i = 1; i < operations->halves.count; i++) {
        struct pfl_half_request first = operations->halves.at[i - 1], second = operations->halves.at[i];
        if (!first.completes && second.completes && first.process == second.process && first.request == second.request)
            join_halves(operations, first, second);
    }
    return NULL;
}

/** A copy of what delivering needs, since the thread that pairs keeps writing beside the original. */
struct delivering {
    struct pfl_operations *operations;
    struct pfl_anomaly *early_receives;
    bool with_deliveries;
};

static pfl_error *deliver(const struct delivering *delivering, uint32_t sender, const struct pfl_transfer *send,
                          uint32_t poster, const struct pfl_transfer *receive)
{
    struct pfl_operations *operations = delivering->operations;
    pfl_offer_cause(pfl_call_at(&operations->calls, receive->call_track, receive->call), PFL_LATE_SENDER, sender,
                    send->posted);
    if (receive->probe)
        pfl_offer_cause(pfl_call_at(&operations->calls, receive->call_track, receive->call - receive->probe),
                        PFL_LATE_SENDER, sender, send->posted);
    TRY(pfl_note_order(&operations->clocks, sender, send->posted, receive->call_track, receive->time));
    if (send->call != PFL_NONE) {
        struct pfl_mpi_call *call = pfl_call_at(&operations->calls, send->call_track, send->call);
        if (receive->posted < call->end) // Otherwise the message was buffered.
            pfl_offer_cause(call, PFL_LATE_RECEIVER, poster, receive->posted);
    }
    if (receive->time < send->time)
        pfl_count_anomaly(operations->study, delivering->early_receives, receive->call_track, sender, receive->time,
                          send->time - receive->time);
    if (!delivering->with_deliveries || !pfl_is_shown(operations->study, sender, send->time))
        return NULL;
    return deliveries_add(
        &operations->study->out->of[TABLE_deliveries],
        (struct deliveries_row){sender, receive->call_track, send->time, receive->time, send->bytes, send->tag});
}

static void count_unmatched(struct matching *matching, uint32_t track, const struct pfl_transfer *transfer)
{
    struct pfl_message_anomalies *anomalies = matching->anomalies;
    pfl_count_anomaly(matching->operations->study,
                      transfer->sends ? &anomalies->unmatched_sends : &anomalies->unmatched_receives, track,
                      transfer->peer, transfer->time, 0);
}

static pfl_error *find_route(struct matching *matching, uint32_t track, const struct pfl_transfer *transfer,
                             uint32_t *out)
{
    const uint32_t *processes = matching->operations->processes;
    uint64_t own = processes[track], other = processes[transfer->peer];
    uint64_t ends = transfer->sends ? own << 32 | other : other << 32 | own;
    *out = pfl_map_get(&matching->routes, transfer->communicator, ends);
    if (likely(*out != PFL_NONE))
        return NULL;
    *out = (uint32_t)matching->routes.count;
    return pfl_map_put(&matching->routes, transfer->communicator, ends, *out);
}

static pfl_error *enqueue(struct matching *matching, uint32_t route, uint32_t tag, uint32_t newest, struct pending item)
{
    if (matching->first_free == PFL_NONE) {
        matching->first_free = (uint32_t)matching->pending.count;
        TRY(VEC_PUSH(&matching->pending, (struct pending){.track = PFL_NONE, .next = PFL_NONE}));
    }
    struct pending *pending = matching->pending.at;
    uint32_t index = matching->first_free;
    matching->first_free = pending[index].next;
    item.next = newest == PFL_NONE ? index : pending[newest].next;
    pending[index] = item;
    if (newest != PFL_NONE)
        pending[newest].next = index;
    return pfl_map_put(&matching->queues, route, tag, index);
}

static struct pending dequeue(struct matching *matching, uint32_t route, uint32_t tag, uint32_t newest)
{
    struct pending *pending = matching->pending.at;
    uint32_t oldest = pending[newest].next;
    struct pending item = pending[oldest];
    if (oldest == newest)
        pfl_map_remove(&matching->queues, route, tag);
    pending[newest].next = item.next;
    pending[oldest] = (struct pending){.track = PFL_NONE, .next = matching->first_free};
    matching->first_free = oldest;
    return item;
}

static pfl_error *pair_up(struct matching *matching, uint32_t track, uint32_t turn, struct round *round)
{
    struct pfl_operations *operations = matching->operations;
    struct pfl_transfer own = *pfl_transfer_at(operations, track, turn);
    if (own.present && !own.sends && own.time == PFL_NULL_I64)
        pfl_count_anomaly(operations->study, &matching->anomalies->open_receives, track, PFL_NONE, own.posted, 0);
    if (!own.present || own.time == PFL_NULL_I64)
        return NULL;
    if (own.peer == PFL_NONE) {
        count_unmatched(matching, track, &own);
        return NULL;
    }
    uint32_t route;
    TRY(find_route(matching, track, &own, &route));
    uint32_t newest = pfl_map_get(&matching->queues, route, own.tag);
    if (newest == PFL_NONE || matching->pending.at[newest].sends == own.sends)
        return enqueue(matching, route, own.tag, newest, (struct pending){track, turn, .sends = own.sends});
    struct pending partner = dequeue(matching, route, own.tag, newest);
    struct pfl_record_place places[] = {{partner.track, partner.turn}, {track, turn}};
    round->pairs[round->count++] = (struct pair){places[own.sends], places[!own.sends]};
    return NULL;
}

static pfl_error *pair_round(void *context, size_t index, unsigned slot, bool *end)
{
    struct matching *matching = context;
    size_t count;
    TRY(pfl_merge_next(&matching->merge, matching->places, ROUND, &count));
    *end = !count;
    matching->rounds[slot].count = 0;
    for (size_t i = 0; i < count; i++)
        TRY(pair_up(matching, matching->places[i].array, matching->places[i].index, &matching->rounds[slot]));
    return NULL;
}

static pfl_error *deliver_round(void *context, size_t index, unsigned slot)
{
    struct matching *matching = context;
    const struct round *round = &matching->rounds[slot];
    const struct delivering delivering = {matching->operations, &matching->anomalies->early_receives,
                                          matching->with_deliveries};
    for (const struct pair *pair = round->pairs, *end = pair + round->count; pair < end; pair++) {
        struct pfl_transfer send = *pfl_transfer_at(delivering.operations, pair->send.array, pair->send.index);
        struct pfl_transfer receive = *pfl_transfer_at(delivering.operations, pair->receive.array, pair->receive.index);
        TRY(deliver(&delivering, pair->send.array, &send, pair->receive.array, &receive));
    }
    return NULL;
}

static pfl_error *match_all(struct matching *matching)
{
    const struct pfl_record_store *store = &matching->operations->store;
    unsigned slots = pfl_record_store_slots(store, MOST_ROUNDS);
    TRY(ALLOCATE(matching->places, ROUND));
    TRY(ALLOCATE(matching->rounds, slots));
    TRY(pfl_pool_run(store->job->caller->pool,
                     &(struct pfl_pipeline){matching, SIZE_MAX, slots, pair_round, NULL, deliver_round}));
    return pfl_record_store_check(store);
}

pfl_error *pfl_match_messages(struct pfl_operations *operations, bool with_deliveries,
                              struct pfl_message_anomalies *out)
{
    for (uint32_t track = 0; track < operations->track_count; track++)
        operations->transfers[track].read_only = operations->collectives[track].read_only = true;
    struct matching matching = {.operations = operations,
                                .anomalies = out,
                                .first_free = PFL_NONE,
                                .with_deliveries = with_deliveries,
                                .merge = {&operations->store, operations->transfers, operations->track_count}};
    pfl_error *error = match_all(&matching);
    for (size_t i = 0; !error && i < matching.pending.count; i++) {
        struct pending unmatched = matching.pending.at[i];
        if (unmatched.track != PFL_NONE)
            count_unmatched(&matching, unmatched.track, pfl_transfer_at(operations, unmatched.track, unmatched.turn));
    }
    pfl_map_free(&matching.routes);
    pfl_map_free(&matching.queues);
    free(matching.pending.at);
    free(matching.merge.heads);
    free(matching.places);
    free(matching.rounds);
    return error;
}
