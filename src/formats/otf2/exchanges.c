#include "formats/otf2/location.h"

enum { REQUEST, MESSAGE }; // The two kinds of id in `requests`.

void otf2_exchanges_free(struct otf2_exchanges *exchanges)
{
    pfl_map_free(&exchanges->requests);
    free(exchanges->open.at);
    free(exchanges->free_open.at);
    free(exchanges->probes.at);
    pfl_map_free(&exchanges->posting_index);
    free(exchanges->postings.at);
    free(exchanges->free_postings.at);
    free(exchanges->teams.at);
    free(exchanges->transfers.at);
    free(exchanges->collectives.at);
}

bool otf2_is_exchange(uint8_t id)
{
    switch (id) {
    case OTF2_EVENT_THREAD_TEAM_BEGIN:
    case OTF2_EVENT_THREAD_TEAM_END:
    case OTF2_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST:
    case OTF2_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE:
    case OTF2_EVENT_RMA_COLLECTIVE_END:
    case OTF2_EVENT_RMA_REQUEST_LOCK:
    case OTF2_EVENT_RMA_ACQUIRE_LOCK:
    case OTF2_EVENT_RMA_RELEASE_LOCK:
    case OTF2_EVENT_OMP_ACQUIRE_LOCK:
    case OTF2_EVENT_OMP_RELEASE_LOCK:
    case OTF2_EVENT_THREAD_ACQUIRE_LOCK:
    case OTF2_EVENT_THREAD_RELEASE_LOCK:
    case OTF2_EVENT_IO_CREATE_HANDLE:
    case OTF2_EVENT_IO_OPERATION_BEGIN:
    case OTF2_EVENT_IO_OPERATION_COMPLETE:
        return true;
    default:
        return (id >= OTF2_EVENT_MPI_SEND && id <= OTF2_EVENT_MPI_COLLECTIVE_END &&
                id != OTF2_EVENT_MPI_REQUEST_TEST) ||
               (id >= OTF2_EVENT_MPI_PROBE && id <= OTF2_EVENT_MPI_IMRECV);
    }
}

static pfl_error *list_transfers(const struct pfl_scan *scan, const struct transfers_row *rows, size_t count)
{
    for (const struct transfers_row *row = rows; row < rows + count; row++) {
        int64_t time = row->time != PFL_NULL_I64 ? row->time : row->posted != PFL_NULL_I64 ? row->posted : row->end;
        if (pfl_filter_keeps_time(scan->filter, time))
            TRY(transfers_add(scan->tables[TABLE_transfers], *row));
    }
    return NULL;
}

static inline pfl_error *give_transfers(const struct pfl_scan *scan, const struct transfers_row *rows, size_t count)
{
    const struct pfl_transfer_sink *sink = scan->request->transfers;
    TRY(scan->tables[TABLE_transfers] ? list_transfers(scan, rows, count) : NULL);
    return sink && count ? sink->take(sink->context, scan->worker, rows, count) : NULL;
}

#define SET_CALL(row, exchanges, now)                                                    \
    ((row)->call = (exchanges)->call_count, (row)->name = (exchanges)->call.callee.name, \
     (row)->path = (exchanges)->call.path, (row)->start = (exchanges)->call.start, (row)->end = (now))

pfl_error *otf2_end_exchange_call(struct otf2_location *location, int64_t now)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    struct pfl_batch *collectives = location->scan->tables[TABLE_collectives];
    if (!exchanges->height)
        return NULL;
    for (struct transfers_row *row = exchanges->transfers.at, *end = row + exchanges->transfers.count; row < end; row++)
        SET_CALL(row, exchanges, now);
    TRY(give_transfers(location->scan, exchanges->transfers.at, exchanges->transfers.count));
    for (size_t i = 0; collectives && i < exchanges->collectives.count; i++) {
        SET_CALL(&exchanges->collectives.at[i], exchanges, now);
        if (pfl_filter_keeps_time(location->scan->filter, now))
            TRY(collectives_add(collectives, exchanges->collectives.at[i]));
    }
    exchanges->height = exchanges->transfers.count = exchanges->collectives.count = 0;
    exchanges->last_end = now;
    exchanges->call_count++;
    return NULL;
}

static __attribute__((noinline)) bool has_mpi_name(const struct otf2_location *location, pfl_name region)
{
    return pfl_is_mpi_name(pfl_dict_cstr(&location->scan->source->names, region));
}

bool otf2_is_in_mpi(const struct otf2_location *location)
{
    const struct pfl_callee *callee = &pfl_slices_top(&location->calls.slices)->callee;
    return callee->category == location->archive->mpi || has_mpi_name(location, callee->name);
}

static int64_t posting_time(const struct otf2_location *location)
{
    return otf2_is_in_mpi(location) ? pfl_slices_top(&location->calls.slices)->start : location->now;
}

pfl_error *otf2_post_now(struct otf2_location *location, int64_t *out)
{
    *out = posting_time(location);
    return otf2_cut_work(location);
}

pfl_error *otf2_begin_exchange_call(struct otf2_location *location, int64_t start)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    if (unlikely(exchanges->height))
        TRY(otf2_end_exchange_call(location, pfl_slices_top(&location->calls.slices)->start));
    pfl_slices_clear_key(&location->calls.slices);
    exchanges->height = location->calls.slices.stack.count;
    exchanges->call = *pfl_slices_top(&location->calls.slices);
    exchanges->call.start = start;
    return otf2_cut_work(location);
}

// A call that encloses others counts from their end, so that no time is waited twice.
pfl_error *otf2_join_exchange_call(struct otf2_location *location, int64_t start_outside_mpi)
{
    const struct otf2_exchanges *exchanges = &location->exchanges;
    if (exchanges->height == location->calls.slices.stack.count)
        return NULL;
    int64_t start = otf2_is_in_mpi(location) ? pfl_slices_top(&location->calls.slices)->start : start_outside_mpi;
    return otf2_begin_exchange_call(location, MAX(start, exchanges->last_end));
}

pfl_error *otf2_end_bare_call(struct otf2_location *location)
{
    return otf2_is_in_mpi(location) ? NULL : otf2_end_exchange_call(location, location->now);
}

// Makes room for a row that the call under way completes. Rows are large, so they are built in place.
static inline pfl_error *add_completed(struct otf2_location *location, struct transfers_row **out)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    if (exchanges->height != location->calls.slices.stack.count)
        TRY(otf2_join_exchange_call(location, location->now));
    TRY(VEC_RESERVE(&exchanges->transfers, exchanges->transfers.count + 1));
    *out = &exchanges->transfers.at[exchanges->transfers.count++];
    return NULL;
}

static ALWAYS_INLINE pfl_error *find_peer(struct otf2_location *location, uint32_t communicator, uint32_t rank,
                                          uint32_t *out)
{
    uint64_t key = (uint64_t)communicator << 32 | rank;
    struct otf2_peer *peer = &location->exchanges.peers[pfl_hash(key, 0) % COUNT_OF(location->exchanges.peers)];
    if (unlikely(!peer->known || peer->key != key)) {
        *peer = (struct otf2_peer){.key = key, .known = true};
        TRY(otf2_find_peer(location->archive, location->track, communicator, rank, &location->sides, &peer->track));
    }
    *out = peer->track;
    return NULL;
}

pfl_error *otf2_peer_of(struct otf2_location *location, uint32_t communicator, uint32_t rank, uint32_t *out)
{
    return find_peer(location, communicator, rank, out);
}

static inline void begin_transfer(struct otf2_location *location, bool sends, uint64_t request, int64_t posted,
                                  struct transfers_row *row)
{
    row->track = location->track;
    row->turn = location->exchanges.turns++;
    row->sends = sends;
    row->request = request;
    row->posted = posted;
    row->name = 0;
    row->peer = row->communicator = row->tag = row->path = PFL_NONE;
    row->bytes = row->time = row->call = row->start = row->end = row->probe = PFL_NULL_I64;
}

static void claim_probe(struct otf2_exchanges *exchanges, struct transfers_row *row)
{
    for (size_t i = 0; i < exchanges->probes.count; i++) {
        struct otf2_probe *probe = &exchanges->probes.at[i];
        bool fits = probe->peer == row->peer && probe->communicator == row->communicator && probe->tag == row->tag;
        if (row->turn >= probe->turn && (fits || !probe->described)) {
            row->probe = probe->call;
            memmove(probe, probe + 1, (--exchanges->probes.count - i) * sizeof *probe);
            return;
        }
    }
}

// Sends and receives, blocking or not, start with the same fields.
static ALWAYS_INLINE pfl_error *describe_message(struct otf2_location *location, struct transfers_row *row)
{
    const struct otf2_value *values = location->record.values;
    row->communicator = (uint32_t)values[OTF2_FIELD(MPI_SEND, communicator)].bits;
    row->tag = (uint32_t)values[OTF2_FIELD(MPI_SEND, tag)].bits;
    row->bytes = otf2_bytes_of(values[OTF2_FIELD(MPI_SEND, bytes)]);
    row->time = location->time;
    TRY(find_peer(location, row->communicator, (uint32_t)values[OTF2_FIELD(MPI_SEND, receiver)].bits, &row->peer));
    if (unlikely(location->exchanges.probes.count) && !row->sends)
        claim_probe(&location->exchanges, row);
    return NULL;
}

static pfl_error *take_blocking(struct otf2_location *location, bool sends)
{
    struct transfers_row *row;
    TRY(add_completed(location, &row));
    begin_transfer(location, sends, PFL_NULL_U64, posting_time(location), row);
    TRY(describe_message(location, row));
    return otf2_end_bare_call(location);
}

static inline struct otf2_request_slot *slot_of(struct otf2_exchanges *exchanges, uint64_t request)
{
    return &exchanges->slots[request * 0x9e3779b97f4a7c15 >> (64 - OTF2_REQUEST_SLOT_BITS)];
}

static ALWAYS_INLINE bool is_in_slot(struct otf2_exchanges *exchanges, uint32_t kind, uint64_t id)
{
    return kind == REQUEST && slot_of(exchanges, id)->id == id && slot_of(exchanges, id)->stored;
}

/** An index of `open`, or PFL_NONE. */
static ALWAYS_INLINE uint32_t find_open(struct otf2_exchanges *exchanges, uint32_t kind, uint64_t id)
{
    if (is_in_slot(exchanges, kind, id))
        return slot_of(exchanges, id)->stored - 1;
    return unlikely(exchanges->requests.count) ? pfl_map_get(&exchanges->requests, kind, id) : PFL_NONE;
}

// An id that is used again stands for a new request. The old one completed unrecorded.
static ALWAYS_INLINE pfl_error *open_row(struct otf2_location *location, uint32_t kind, uint64_t id,
                                         struct transfers_row **out)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    size_t index = find_open(exchanges, kind, id);
    if (unlikely(index != PFL_NONE)) {
        *out = &exchanges->open.at[index];
        return give_transfers(location->scan, *out, 1);
    }
    index = exchanges->free_open.count ? exchanges->free_open.at[--exchanges->free_open.count] : exchanges->open.count;
    if (unlikely(index == exchanges->open.count))
        TRY(index < PFL_NONE - 1 ? VEC_EXTEND(&exchanges->open, index + 1, 0) : pfl_no_memory());
    *out = &exchanges->open.at[index];
    if (kind != REQUEST || slot_of(exchanges, id)->stored)
        return pfl_map_put(&exchanges->requests, kind, id, index);
    *slot_of(exchanges, id) = (struct otf2_request_slot){id, (uint32_t)index + 1};
    return NULL;
}

static ALWAYS_INLINE pfl_error *close_row(struct otf2_exchanges *exchanges, uint32_t kind, uint64_t id, uint32_t index)
{
    if (likely(is_in_slot(exchanges, kind, id)))
        slot_of(exchanges, id)->stored = 0;
    else
        pfl_map_remove(&exchanges->requests, kind, id);
    exchanges->open.at[index].track = PFL_NONE;
    return VEC_PUSH(&exchanges->free_open, index);
}

static pfl_error *post(struct otf2_location *location, bool sends, uint64_t request)
{
    struct transfers_row *row;
    int64_t posted;
    TRY(otf2_post_now(location, &posted));
    TRY(open_row(location, REQUEST, request, &row));
    begin_transfer(location, sends, request, posted, row);
    return sends ? describe_message(location, row) : NULL;
}

static pfl_error *cancel(struct otf2_exchanges *exchanges, uint64_t request)
{
    uint32_t index = find_open(exchanges, REQUEST, request);
    return index == PFL_NONE ? NULL : close_row(exchanges, REQUEST, request, index);
}

static pfl_error *complete_request(struct otf2_location *location, bool sends, uint64_t request)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    struct transfers_row *row;
    TRY(add_completed(location, &row));
    uint32_t index = find_open(exchanges, REQUEST, request);
    if (index != PFL_NONE && exchanges->open.at[index].sends == sends) {
        *row = exchanges->open.at[index];
        TRY(close_row(exchanges, REQUEST, request, index));
    } else {
        begin_transfer(location, sends, request, PFL_NULL_I64, row);
    }
    if (!sends)
        TRY(describe_message(location, row));
    return otf2_end_bare_call(location);
}

// A matching probe takes the message from its queue, so the probe has the receive's turn.
static pfl_error *take_probe(struct otf2_location *location)
{
    const struct otf2_value *values = location->record.values;
    struct otf2_probe probe = {.turn = location->exchanges.turns,
                               .communicator = (uint32_t)values[OTF2_FIELD(MPI_PROBE, communicator)].bits,
                               .tag = (uint32_t)values[OTF2_FIELD(MPI_PROBE, tag)].bits,
                               .described = true};
    TRY(otf2_peer_of(location, probe.communicator, (uint32_t)values[OTF2_FIELD(MPI_PROBE, sender)].bits, &probe.peer));
    TRY(otf2_keep_probe(location, probe));
    if (otf2_is_undefined(values[OTF2_FIELD(MPI_PROBE, message)]))
        return NULL;
    struct transfers_row *row;
    int64_t posted;
    TRY(otf2_post_now(location, &posted));
    TRY(open_row(location, MESSAGE, values[OTF2_FIELD(MPI_PROBE, message)].bits, &row));
    begin_transfer(location, false, PFL_NULL_U64, posted, row);
    row->peer = probe.peer;
    row->communicator = probe.communicator;
    row->tag = probe.tag;
    claim_probe(&location->exchanges, row);
    return NULL;
}

// Moves out the receive that is open under this id. If its probe is not on this track, the sender is unknown.
static pfl_error *take_probed(struct otf2_location *location, uint32_t kind, uint64_t id, struct transfers_row *out)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    uint32_t index = find_open(exchanges, kind, id);
    if (index == PFL_NONE || exchanges->open.at[index].sends) {
        begin_transfer(location, false, kind == REQUEST ? id : PFL_NULL_U64, PFL_NULL_I64, out);
        return NULL;
    }
    *out = exchanges->open.at[index];
    return close_row(exchanges, kind, id, index);
}

static pfl_error *post_probed(struct otf2_location *location, uint64_t message, uint64_t request)
{
    struct transfers_row probed, *row;
    TRY(take_probed(location, MESSAGE, message, &probed));
    TRY(open_row(location, REQUEST, request, &row));
    *row = probed;
    row->request = request;
    return NULL;
}

// MPI_MRECV and MPI_IMRECV both hold an id and a length.
static pfl_error *complete_probed(struct otf2_location *location, uint32_t kind)
{
    const struct otf2_value *values = location->record.values;
    struct transfers_row *row;
    TRY(add_completed(location, &row));
    TRY(take_probed(location, kind, values[0].bits, row));
    row->bytes = otf2_bytes_of(values[OTF2_FIELD(MPI_MRECV, bytes)]);
    row->time = location->time;
    return otf2_end_bare_call(location);
}

pfl_error *otf2_take_exchange(struct otf2_location *location, uint8_t id)
{
    const struct otf2_value *values = location->record.values;
    switch (id) {
    case OTF2_EVENT_MPI_SEND:
    case OTF2_EVENT_MPI_RECV:
        return take_blocking(location, id == OTF2_EVENT_MPI_SEND);
    case OTF2_EVENT_MPI_ISEND:
        return post(location, true, values[OTF2_FIELD(MPI_ISEND, request)].bits);
    case OTF2_EVENT_MPI_IRECV_REQUEST:
        return post(location, false, values[0].bits);
    case OTF2_EVENT_MPI_ISEND_COMPLETE:
        return complete_request(location, true, values[0].bits);
    case OTF2_EVENT_MPI_IRECV:
        return complete_request(location, false, values[OTF2_FIELD(MPI_IRECV, request)].bits);
    case OTF2_EVENT_MPI_PROBE:
        return take_probe(location);
    case OTF2_EVENT_MPI_MRECV:
        return complete_probed(location, MESSAGE);
    case OTF2_EVENT_MPI_IMRECV_REQUEST:
        return post_probed(location, values[0].bits, values[OTF2_FIELD(MPI_IMRECV_REQUEST, request)].bits);
    case OTF2_EVENT_MPI_IMRECV:
        return complete_probed(location, REQUEST);
    case OTF2_EVENT_MPI_REQUEST_CANCELLED:
        return cancel(&location->exchanges, values[0].bits);
    default:
        return otf2_take_collective(location, id);
    }
}

pfl_error *otf2_close_exchanges(struct otf2_location *location, int64_t now)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    TRY(otf2_end_exchange_call(location, now));
    for (size_t i = 0; i < exchanges->open.count; i++)
        if (exchanges->open.at[i].track != PFL_NONE)
            TRY(give_transfers(location->scan, &exchanges->open.at[i], 1));
    exchanges->open.count = exchanges->free_open.count = exchanges->teams.count = 0;
    exchanges->probes.count = exchanges->postings.count = exchanges->free_postings.count = 0;
    pfl_map_free(&exchanges->posting_index);
    exchanges->collective_start = PFL_NULL_I64;
    pfl_map_free(&exchanges->requests);
    memset(exchanges->slots, 0, sizeof exchanges->slots);
    return NULL;
}
