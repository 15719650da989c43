// Collectives, locks, probes, thread teams and their barriers as rows of `collectives`.
#include "formats/otf2/location.h"

enum { ROOT_IS_SELF = OTF2_UNDEFINED - 1, ROOT_IN_OWN_GROUP = OTF2_UNDEFINED - 2 };
enum { SHARED_LOCK = 1, COLLECTIVE_IO = 2, MOST_OPEN_PROBES = 64 };
enum { OWN_RANKS = 1 }; // A space of the location's `sides`.

#define VALUE(event, field) (location->record.values[OTF2_FIELD(event, field)].bits)

static enum pfl_pattern pattern_of(uint64_t operation)
{
    enum { BARRIER, BCAST, GATHER, GATHERV, SCATTER, SCATTERV, ALLGATHER, ALLGATHERV, ALLTOALL, ALLTOALLV, ALLTOALLW };
    enum { ALLREDUCE = 11, REDUCE, REDUCE_SCATTER, SCAN, EXSCAN, REDUCE_SCATTER_BLOCK };
    static const enum pfl_pattern patterns[] = {[BARRIER] = PFL_BARRIER,
                                                [BCAST] = PFL_ONE_TO_ALL,
                                                [SCATTER] = PFL_ONE_TO_ALL,
                                                [SCATTERV] = PFL_ONE_TO_ALL,
                                                [GATHER] = PFL_ALL_TO_ONE,
                                                [GATHERV] = PFL_ALL_TO_ONE,
                                                [REDUCE] = PFL_ALL_TO_ONE,
                                                [ALLGATHER] = PFL_ALL_TO_ALL,
                                                [ALLGATHERV] = PFL_ALL_TO_ALL,
                                                [ALLTOALL] = PFL_ALL_TO_ALL,
                                                [ALLTOALLV] = PFL_SOME_TO_SOME,
                                                [ALLTOALLW] = PFL_SOME_TO_SOME,
                                                [ALLREDUCE] = PFL_ALL_TO_ALL,
                                                [REDUCE_SCATTER] = PFL_ALL_TO_ALL,
                                                [REDUCE_SCATTER_BLOCK] = PFL_ALL_TO_ALL,
                                                [SCAN] = PFL_SCAN,
                                                [EXSCAN] = PFL_SCAN};
    return operation < COUNT_OF(patterns) ? patterns[operation] : PFL_OTHER_PATTERN;
}

static struct collectives_row new_row(const struct otf2_location *location, enum pfl_pattern pattern,
                                      uint32_t communicator, uint32_t members)
{
    return (struct collectives_row){location->track,
                                    location->archive->patterns[pattern],
                                    communicator,
                                    members,
                                    PFL_NONE,
                                    PFL_NULL_I64,
                                    PFL_NULL_I64,
                                    .turn = PFL_NULL_I64,
                                    .posted = PFL_NULL_I64,
                                    .place = PFL_NONE};
}

static struct collectives_row row_among(struct otf2_location *location, enum pfl_pattern pattern, uint32_t communicator)
{
    struct otf2_team *last = &location->exchanges.counted;
    if (!last->members || last->communicator != communicator)
        *last = (struct otf2_team){communicator, otf2_member_count(location->archive, communicator)};
    return new_row(location, pattern, communicator, last->members);
}

static pfl_error *add_row(struct otf2_exchanges *exchanges, struct collectives_row row)
{
    row.turn = row.turn == PFL_NULL_I64 ? exchanges->collective_turns++ : row.turn;
    return VEC_PUSH(&exchanges->collectives, row);
}

static pfl_error *add_to_mpi_call(struct otf2_location *location, struct collectives_row row, int64_t start_outside_mpi)
{
    TRY(otf2_join_exchange_call(location, start_outside_mpi));
    TRY(add_row(&location->exchanges, row));
    return otf2_end_bare_call(location);
}

static pfl_error *add_ended_call(struct otf2_location *location, struct collectives_row row, int64_t start)
{
    TRY(otf2_begin_exchange_call(location, start));
    TRY(add_row(&location->exchanges, row));
    return otf2_end_exchange_call(location, location->now);
}

static pfl_error *post(struct otf2_location *location, uint32_t handle, uint64_t request)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    size_t index = pfl_map_get(&exchanges->posting_index, handle, request);
    if (index == PFL_NONE) {
        index = exchanges->free_postings.count ? exchanges->free_postings.at[--exchanges->free_postings.count]
                                               : exchanges->postings.count;
        TRY(VEC_EXTEND(&exchanges->postings, index + 1, 0));
        TRY(pfl_map_put(&exchanges->posting_index, handle, request, index));
    }
    exchanges->postings.at[index].turn = exchanges->collective_turns++;
    return otf2_post_now(location, &exchanges->postings.at[index].posted);
}

static pfl_error *claim_posting(struct otf2_exchanges *exchanges, uint32_t handle, uint64_t request,
                                struct collectives_row *row)
{
    uint32_t index = pfl_map_get(&exchanges->posting_index, handle, request);
    if (index == PFL_NONE)
        return NULL;
    row->turn = exchanges->postings.at[index].turn;
    row->posted = exchanges->postings.at[index].posted;
    pfl_map_remove(&exchanges->posting_index, handle, request);
    return VEC_PUSH(&exchanges->free_postings, index);
}

static pfl_error *find_place(struct otf2_location *location, uint32_t communicator, uint32_t *out)
{
    *out = pfl_map_get(&location->sides, OWN_RANKS, communicator);
    if (*out == PFL_NONE)
        *out = otf2_own_rank(location->archive, location->track, communicator);
    return *out == PFL_NONE ? NULL : pfl_map_put(&location->sides, OWN_RANKS, communicator, *out);
}

// The events that end a blocking and a non-blocking collective start with the same fields.
static pfl_error *end_collective(struct otf2_location *location, bool blocking)
{
    const struct otf2_value *values = location->record.values;
    struct otf2_exchanges *exchanges = &location->exchanges;
    enum pfl_pattern pattern = pattern_of(VALUE(MPI_COLLECTIVE_END, operation));
    uint32_t root = (uint32_t)VALUE(MPI_COLLECTIVE_END, root);
    struct collectives_row row = row_among(location, pattern, (uint32_t)VALUE(MPI_COLLECTIVE_END, communicator));
    row.root = root == ROOT_IS_SELF ? location->track : PFL_NONE;
    row.bytes_sent = otf2_bytes_of(values[OTF2_FIELD(MPI_COLLECTIVE_END, bytes_sent)]);
    row.bytes_received = otf2_bytes_of(values[OTF2_FIELD(MPI_COLLECTIVE_END, bytes_received)]);
    if (root < ROOT_IN_OWN_GROUP && (pattern == PFL_ONE_TO_ALL || pattern == PFL_ALL_TO_ONE))
        TRY(otf2_peer_of(location, row.communicator, root, &row.root));
    if (pattern == PFL_SCAN)
        TRY(find_place(location, row.communicator, &row.place));
    if (!blocking)
        TRY(claim_posting(exchanges, PFL_NONE, VALUE(NON_BLOCKING_COLLECTIVE_COMPLETE, request), &row));
    int64_t start = exchanges->collective_start == PFL_NULL_I64 ? location->now : exchanges->collective_start;
    exchanges->collective_start = PFL_NULL_I64;
    return add_to_mpi_call(location, row, start);
}

// A handle of MPI-IO has the communicator that opened the file. Opening is collective too.
static pfl_error *take_file_event(struct otf2_location *location, uint8_t id)
{
    if (!otf2_is_in_mpi(location))
        return NULL;
    uint32_t handle = (uint32_t)location->record.values[0].bits;
    const struct otf2_definition *found = otf2_find(location->archive, OTF2_IO_HANDLE, handle);
    struct collectives_row row = row_among(
        location, PFL_FILE_COLLECTIVE, found ? (uint32_t)found->field[OTF2_FIELD(IO_HANDLE, communicator)] : PFL_NONE);
    if (row.members == PFL_NONE || row.members == 1)
        return NULL;
    if (id == OTF2_EVENT_IO_OPERATION_BEGIN)
        return VALUE(IO_OPERATION_BEGIN, flags) & COLLECTIVE_IO
                   ? post(location, handle, VALUE(IO_OPERATION_BEGIN, matching))
                   : NULL;
    if (id == OTF2_EVENT_IO_OPERATION_COMPLETE) {
        TRY(claim_posting(&location->exchanges, handle, VALUE(IO_OPERATION_COMPLETE, matching), &row));
        if (row.posted == PFL_NULL_I64)
            return NULL;
        row.posted = row.posted == pfl_slices_top(&location->calls.slices)->start ? PFL_NULL_I64 : row.posted;
    }
    return add_to_mpi_call(location, row, location->now);
}

// Other paradigms, such as CUDA, use the events of one-sided communication too.
static pfl_error *take_window_event(struct otf2_location *location, uint8_t id)
{
    uint32_t window = (uint32_t)(id == OTF2_EVENT_RMA_COLLECTIVE_END ? VALUE(RMA_COLLECTIVE_END, window)
                                                                     : location->record.values[0].bits);
    const struct otf2_definition *found = otf2_find(location->archive, OTF2_RMA_WIN, window);
    if (!found || !otf2_is_in_mpi(location))
        return NULL;
    uint32_t communicator = (uint32_t)found->field[OTF2_FIELD(RMA_WIN, communicator)];
    if (id == OTF2_EVENT_RMA_COLLECTIVE_END)
        return add_to_mpi_call(location, row_among(location, PFL_FENCE, communicator), location->now);
    enum pfl_pattern pattern = id == OTF2_EVENT_RMA_RELEASE_LOCK                   ? PFL_WINDOW_UNLOCK
                               : VALUE(RMA_REQUEST_LOCK, lock_type) == SHARED_LOCK ? PFL_SHARED_WINDOW_LOCK
                                                                                   : PFL_WINDOW_LOCK;
    struct collectives_row row = new_row(location, pattern, window, PFL_NONE);
    TRY(otf2_peer_of(location, communicator, (uint32_t)VALUE(RMA_REQUEST_LOCK, remote), &row.root));
    return add_to_mpi_call(location, row, location->now);
}

static const char *innermost_name(const struct otf2_location *location)
{
    return pfl_dict_cstr(&location->scan->source->names, pfl_slices_top(&location->calls.slices)->callee.name);
}

// A thread has waited since it entered the region of the lock, if the tracer records one.
static pfl_error *take_omp_lock(struct otf2_location *location, bool acquires, uint64_t lock)
{
    struct pfl_str name = pfl_cstr(innermost_name(location));
    const struct pfl_open_call *top = pfl_slices_top(&location->calls.slices);
    bool has_region = (pfl_str_starts(name, "!$omp critical") || pfl_str_starts(name, "!$omp ordered") ||
                       pfl_str_starts(name, "omp_set_")) &&
                      !strstr(name.at, " sblock");
    int64_t start = acquires && has_region ? MAX(top->start, location->exchanges.last_end) : location->now;
    return add_ended_call(location,
                          new_row(location, acquires ? PFL_OMP_LOCK : PFL_OMP_UNLOCK, (uint32_t)lock, PFL_NONE), start);
}

static struct collectives_row team_row(const struct otf2_location *location, enum pfl_pattern pattern)
{
    const struct otf2_exchanges *exchanges = &location->exchanges;
    struct otf2_team team = exchanges->teams.count ? exchanges->teams.at[exchanges->teams.count - 1]
                                                   : (struct otf2_team){PFL_NONE, PFL_NONE};
    return new_row(location, pattern, team.communicator, team.members);
}

static pfl_error *begin_team(struct otf2_location *location, uint32_t communicator)
{
    TRY(VEC_PUSH(&location->exchanges.teams,
                 (struct otf2_team){communicator, otf2_member_count(location->archive, communicator)}));
    struct collectives_row row = team_row(location, PFL_OMP_FORK);
    TRY(otf2_peer_of(location, communicator, 0, &row.root));
    return row.root == location->track ? otf2_cut_work(location) : add_ended_call(location, row, location->now);
}

pfl_error *otf2_take_collective(struct otf2_location *location, uint8_t id)
{
    const struct otf2_value *values = location->record.values;
    switch (id) {
    case OTF2_EVENT_MPI_COLLECTIVE_BEGIN:
        location->exchanges.collective_start = location->now;
        return otf2_is_in_mpi(location) ? NULL : otf2_cut_work(location);
    case OTF2_EVENT_MPI_COLLECTIVE_END:
    case OTF2_EVENT_NON_BLOCKING_COLLECTIVE_COMPLETE:
        return end_collective(location, id == OTF2_EVENT_MPI_COLLECTIVE_END);
    case OTF2_EVENT_NON_BLOCKING_COLLECTIVE_REQUEST:
        return post(location, PFL_NONE, values[0].bits);
    case OTF2_EVENT_IO_CREATE_HANDLE:
    case OTF2_EVENT_IO_OPERATION_BEGIN:
    case OTF2_EVENT_IO_OPERATION_COMPLETE:
        return take_file_event(location, id);
    case OTF2_EVENT_RMA_COLLECTIVE_END:
    case OTF2_EVENT_RMA_REQUEST_LOCK:
    case OTF2_EVENT_RMA_ACQUIRE_LOCK:
    case OTF2_EVENT_RMA_RELEASE_LOCK:
        return take_window_event(location, id);
    case OTF2_EVENT_OMP_ACQUIRE_LOCK:
    case OTF2_EVENT_OMP_RELEASE_LOCK:
        return take_omp_lock(location, id == OTF2_EVENT_OMP_ACQUIRE_LOCK, values[0].bits);
    case OTF2_EVENT_THREAD_ACQUIRE_LOCK:
    case OTF2_EVENT_THREAD_RELEASE_LOCK:
        return values[0].bits == OTF2_OPENMP
                   ? take_omp_lock(location, id == OTF2_EVENT_THREAD_ACQUIRE_LOCK, values[1].bits)
                   : NULL;
    case OTF2_EVENT_THREAD_TEAM_BEGIN:
        return begin_team(location, (uint32_t)values[0].bits);
    case OTF2_EVENT_THREAD_TEAM_END:
        location->exchanges.teams.count -= location->exchanges.teams.count != 0;
        return NULL;
    default:
        return NULL;
    }
}

pfl_error *otf2_keep_probe(struct otf2_location *location, struct otf2_probe probe)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    if (otf2_meaning_of_call(innermost_name(location)) != OTF2_BLOCKING_PROBE)
        return NULL;
    TRY(add_to_mpi_call(location, new_row(location, PFL_PROBE, probe.communicator, PFL_NONE), location->now));
    probe.call = exchanges->call_count;
    if (exchanges->probes.count == MOST_OPEN_PROBES)
        memmove(exchanges->probes.at, exchanges->probes.at + 1, --exchanges->probes.count * sizeof probe);
    return VEC_PUSH(&exchanges->probes, probe);
}

static pfl_error *leave_barrier(struct otf2_location *location)
{
    if (!location->exchanges.teams.count && location->archive->worlds[OTF2_OPENMP])
        return NULL; // The tracer records teams, so this barrier is in serial code.
    const struct pfl_open_call *barrier = pfl_slices_top(&location->calls.slices);
    struct collectives_row row = team_row(location, PFL_OMP_BARRIER);
    row.busy = location->calls.slices.charged - (barrier->start - barrier->uncharged);
    return add_ended_call(location, row, barrier->start);
}

pfl_error *otf2_leave_meaningful(struct otf2_location *location, enum otf2_meaning meaning)
{
    struct otf2_exchanges *exchanges = &location->exchanges;
    if (meaning == OTF2_OMP_BARRIER)
        return leave_barrier(location);
    if (meaning != OTF2_BLOCKING_PROBE)
        return add_to_mpi_call(location,
                               new_row(location, meaning == OTF2_INIT ? PFL_INIT : PFL_FINALIZE, PFL_NONE, PFL_NONE),
                               location->now);
    if (exchanges->height == location->calls.slices.stack.count)
        return NULL; // It had an event.
    return otf2_keep_probe(location, (struct otf2_probe){.turn = exchanges->turns, .communicator = PFL_NONE});
}
