// Going through all tracks in time order, only the messages under way need to be remembered.
#include "subjects/mpi/matching/messages.h"

#include "base/long_work.h"
#include "subjects/mpi/matching/queues.h"
#include "subjects/mpi/tables.h"

/** In transfers. */
enum { RESERVED_AT_ONCE = 256, AHEAD = 16 };

struct pair {
    struct pfl_record_place send, receive;
};

struct matching {
    struct pfl_operations *operations;
    struct pfl_message_anomalies *anomalies;
    bool with_deliveries;
    struct pfl_queues queues;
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
    struct pfl_transfer_details details = pfl_details_of(operations, &completion, second.track, second.turn);
    details.bytes = pfl_details_of(operations, &posting, first.track, first.turn).bytes;
    struct pfl_transfer whole = posting.sends ? posting : completion;
    whole.posted = posting.posted;
    whole.call = completion.call;
    *pfl_transfer_to_write(operations, first.track, first.turn) = whole;
    pfl_set_details(operations, first.track, first.turn, details);
    pfl_transfer_to_write(operations, second.track, second.turn)->present = false;
}

pfl_error *pfl_join_requests(struct pfl_operations *operations)
{
    TRY(VEC_LONG_SORT(operations->study->job, &operations->halves, by_request));
    for (size_t i = 1; i < operations->halves.count; i++) {
        struct pfl_half_request first = operations->halves.at[i - 1], second = operations->halves.at[i];
        if (!first.completes && second.completes && first.process == second.process && first.request == second.request)
            join_halves(operations, first, second);
        TRY(pfl_record_store_trim(&operations->store));
    }
    return NULL;
}

static ALWAYS_INLINE pfl_error *deliver(const struct matching *matching, struct pair pair)
{
    struct pfl_operations *operations = matching->operations;
    const uint32_t sender = pair.send.array, poster = pair.receive.array;
    const struct pfl_transfer *send = pfl_transfer_at(operations, sender, pair.send.index),
                              *receive = pfl_transfer_at(operations, poster, pair.receive.index);
    const struct pfl_transfer_details of_send = pfl_details_of(operations, send, sender, pair.send.index),
                                      of_receive = pfl_details_of(operations, receive, poster, pair.receive.index);
    const uint32_t receiver = of_receive.call_track;
    pfl_offer_cause(pfl_call_to_write(&operations->calls, receiver, receive->call), PFL_LATE_SENDER, sender,
                    send->posted);
    if (unlikely(of_receive.probe))
        pfl_offer_cause(pfl_call_to_write(&operations->calls, receiver, receive->call - of_receive.probe),
                        PFL_LATE_SENDER, sender, send->posted);
    TRY(pfl_note_order(&operations->clocks, sender, send->posted, receiver, receive->time));
    if (send->call != PFL_NONE) {
        struct pfl_mpi_call *call = pfl_call_to_write(&operations->calls, of_send.call_track, send->call);
        if ((receive->posted > call->start) & (receive->posted < call->end)) // After that, the message was buffered.
            pfl_offer_cause(call, PFL_LATE_RECEIVER, poster, receive->posted);
    }
    if (unlikely(receive->time < send->time))
        pfl_count_anomaly(operations->study, &matching->anomalies->early_receives, receiver, sender, receive->time,
                          send->time - receive->time);
    if (!matching->with_deliveries || !pfl_is_shown(operations->study, sender, send->time))
        return NULL;
    return deliveries_add(
        operations->study->out->of[TABLE_deliveries],
        (struct deliveries_row){sender, receiver, send->time, receive->time, of_send.bytes, send->tag});
}

static void count_unmatched(const struct matching *matching, uint32_t track, const struct pfl_transfer *transfer)
{
    struct pfl_message_anomalies *anomalies = matching->anomalies;
    pfl_count_anomaly(matching->operations->study,
                      transfer->sends ? &anomalies->unmatched_sends : &anomalies->unmatched_receives, track,
                      transfer->peer == PFL_NO_PEER ? PFL_NONE : transfer->peer, transfer->time, 0);
}

static ALWAYS_INLINE bool pair_up(struct matching *matching, struct pfl_record_place place, struct pair *out)
{
    struct pfl_operations *operations = matching->operations;
    const struct pfl_transfer *own = pfl_transfer_at(operations, place.array, place.index);
    if (unlikely(!own->present || own->time == PFL_NULL_I64)) {
        if (own->present && !own->sends)
            pfl_count_anomaly(operations->study, &matching->anomalies->open_receives, place.array, PFL_NONE,
                              own->posted, 0);
        return false;
    }
    if (unlikely(own->peer == PFL_NO_PEER)) {
        count_unmatched(matching, place.array, own);
        return false;
    }
    const bool sends = own->sends;
    uint64_t here = operations->processes[place.array], there = operations->processes[own->peer];
    uint64_t swapped = (here ^ there) & -(uint64_t)sends; // No CPU could predict a branch here.
    struct pfl_queue_key key = {(there ^ swapped) << 32 | (here ^ swapped),
                                (uint64_t)own->communicator << 32 | own->tag};
    struct pfl_record_place places[] = {place, place};
    bool met = pfl_queues_meet(&matching->queues, key, sends, place, &places[sends]);
    *out = (struct pair){places[0], places[1]};
    return met;
}

static pfl_error *match(void *context, const struct pfl_record_place *places, size_t count)
{
    struct matching *matching = context;
    struct pfl_operations *operations = matching->operations;
    for (size_t i = 0; i < count;) {
        struct pair pairs[RESERVED_AT_ONCE], *end = pairs;
        TRY(pfl_queues_reserve(&matching->queues, RESERVED_AT_ONCE));
        for (size_t last = MIN(i + RESERVED_AT_ONCE, count); i < last; i++) {
            struct pfl_record_place ahead = places[MIN(i + AHEAD, count - 1)];
            pfl_record_prefetch(&operations->store, &operations->transfers[ahead.array], sizeof(struct pfl_transfer),
                                ahead.index);
            end += pair_up(matching, places[i], end);
        }
        for (const struct pair *pair = pairs; pair < end; pair++)
            TRY(deliver(matching, *pair));
    }
    return NULL;
}

static void free_matching(struct matching *matching)
{
    pfl_queues_free(&matching->queues);
}

pfl_error *pfl_match_messages(struct pfl_operations *operations, bool with_deliveries,
                              struct pfl_message_anomalies *out)
{
    struct pfl_record_store *store = &operations->store;
    SCOPED(free_matching) struct matching matching = {operations, out, with_deliveries};
    TRY(pfl_merge_visit(store, operations->transfers, operations->track_count, sizeof(struct pfl_transfer), match,
                        &matching));
    for (size_t i = 0; i < matching.queues.pending.count; i++) {
        struct pfl_record_place place = matching.queues.pending.at[i].place;
        if (place.array == PFL_NONE)
            continue;
        count_unmatched(&matching, place.array, pfl_transfer_at(operations, place.array, place.index));
        TRY(pfl_record_store_trim(store));
    }
    return NULL;
}
