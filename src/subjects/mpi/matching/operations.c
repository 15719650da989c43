#include "subjects/mpi/matching/operations.h"

#include "subjects/mpi/by_track.h"
#include "subjects/mpi/tables.h"
#include "table/schemas/parallel.h"

_Static_assert(PFL_SMALLEST_BLOCK % sizeof(struct pfl_transfer) == 0 &&
                   PFL_SMALLEST_BLOCK % sizeof(struct pfl_transfer_details) == 0 &&
                   PFL_SMALLEST_BLOCK % sizeof(struct pfl_collective) == 0 &&
                   PFL_SMALLEST_BLOCK % sizeof(struct pfl_mpi_call) == 0,
               "records fill their blocks");

struct pfl_operations_worker {
    uint32_t track;       /**< PFL_NONE until that has given anything to keep. */
    uint64_t pollers[32]; /**< A cache of polls(), by name: the name plus one, above the answer. */
};

enum { TRANSFERS, DETAILS, COLLECTIVES, CALLS, WORK, ARRAYS_PER_TRACK };

// With many tracks, blocks are small, and the limits grow so that each array can keep the blocks in use.
static struct pfl_record_limits limits_for(size_t tracks)
{
    enum { KEPT = 144 << 20, KEPT_PER_TRACK = 3 << 10, GUESTS = 32 << 20, GUESTS_PER_TRACK = 12 };
    unsigned doublings = tracks <= 32 ? PFL_MOST_DOUBLINGS : tracks <= 256 ? 4 : tracks <= 2048 ? 3 : 0;
    return (struct pfl_record_limits){MAX(KEPT, tracks * KEPT_PER_TRACK),
                                      MAX(GUESTS, tracks * GUESTS_PER_TRACK * PFL_SMALLEST_BLOCK << doublings),
                                      doublings};
}

static pfl_error *keep_work(void *timelines, uint32_t track, int64_t start, const struct pfl_work *pieces, size_t count)
{
    return pfl_timeline_extend(timelines, track, start, pieces, count);
}

static pfl_error *find_processes(struct pfl_operations *operations)
{
    SCOPED_MAP(firsts);
    for (uint32_t track = 0; track < operations->track_count; track++) {
        struct tracks_row row = tracks_get(operations->study->source->held.of[TABLE_tracks], track);
        bool ranked = row.rank != PFL_NULL_I64;
        uint64_t key = ranked ? (uint64_t)row.rank : row.process;
        uint32_t first = ranked || row.process ? MIN(pfl_map_get(&firsts, ranked, key), track) : track;
        TRY(pfl_map_put(&firsts, ranked, key, first));
        operations->processes[track] = first;
        operations->has_threads |= first != track;
        operations->process_count += ranked && first == track;
    }
    return NULL;
}

pfl_error *pfl_operations_create(const struct pfl_study *study, struct pfl_operations **out)
{
    struct pfl_operations *operations;
    TRY(ALLOCATE(operations, 1));
    *out = operations;
    pthread_mutex_init(&operations->lock, NULL);
    operations->study = study;
    operations->with_bytes = pfl_study_wants(study, TABLE_deliveries);
    size_t count = study->source->held.of[TABLE_tracks]->rows;
    struct pfl_record_store *store = &operations->store;
    TRY(pfl_record_store_init(store, study->job, count * ARRAYS_PER_TRACK, limits_for(count)));
    if (count > PFL_NO_PEER)
        return pfl_no_memory();
    operations->transfers = store->arrays + TRANSFERS * count;
    operations->details = store->arrays + DETAILS * count;
    operations->collectives = store->arrays + COLLECTIVES * count;
    operations->calls = (struct pfl_calls){store, .of = store->arrays + CALLS * count};
    operations->work = (struct pfl_timelines){store, store->arrays + WORK * count};
    operations->sink = (struct pfl_work_sink){&operations->work, keep_work, pfl_window(study)};
    TRY(ALLOCATE(operations->work.ends, count));
    TRY(ALLOCATE(operations->processes, count));
    TRY(ALLOCATE(operations->lifetimes, count));
    TRY(ALLOCATE(operations->calls.paths, count));
    operations->clocks.processes = operations->processes;
    operations->track_count = operations->calls.track_count = (uint32_t)count;
    for (uint32_t track = 0; track < count; track++)
        operations->lifetimes[track] = PFL_NO_PERIOD;
    TRY(ALLOCATE(operations->workers, study->workers));
    for (unsigned worker = 0; worker < study->workers; worker++)
        operations->workers[worker].track = PFL_NONE;
    TRY(pfl_name_patterns(&study->source->names, operations->patterns));
    return find_processes(operations);
}

void pfl_operations_destroy(struct pfl_operations *operations)
{
    if (!operations)
        return;
    for (uint32_t track = 0; track < operations->track_count; track++)
        free(operations->calls.paths[track].at);
    void *const arrays[] = {operations->processes, operations->lifetimes, operations->calls.paths,
                            operations->halves.at, operations->workers,   operations->work.ends};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    pfl_record_store_free(&operations->store);
    pfl_map_free(&operations->barriers);
    pfl_rank_clocks_free(&operations->clocks);
    pfl_tree_free(&operations->calls.tree);
    pthread_mutex_destroy(&operations->lock);
    free(operations);
}

void pfl_operations_request(const struct pfl_operations *operations, bool with_work, struct pfl_request *request)
{
    if (with_work) {
        request->work = &operations->sink;
        request->columns[TABLE_slices] |= PFL_BIT(slices_path) | PFL_BIT(slices_depth) | PFL_BIT(slices_self);
    }
    request->columns[TABLE_collectives] = PFL_ALL_COLUMNS;
    request->columns[TABLE_call_paths] = PFL_ALL_COLUMNS;
    request->columns[TABLE_slices] |= PFL_PERIOD_COLUMNS;
}

static pfl_error *check_number(const struct pfl_operations *operations, int64_t number)
{
    if (likely(number < PFL_NONE))
        return NULL;
    return pfl_fail(PFL_LIMIT, operations->study->source->input.path, "cut it with `perfloom export otf2 --to T`",
                    "a track has more than 4 billion MPI operations");
}

// These calls return at once, so they do not wait even if the partner comes while they run.
static bool polls(const struct pfl_operations *operations, pfl_name region)
{
    const char *name = pfl_dict_cstr(&operations->study->source->names, region);
    name += (name[0] | ' ') == 'p';
    return (strnlen(name, 5) == 5 && (name[4] | ' ') == 't' && strncasecmp(name, "MPI_Test", 8) == 0) ||
           strcmp(name, "MPI_Request_get_status") == 0;
}

static inline bool polls_cached(const struct pfl_operations *operations, struct pfl_operations_worker *worker,
                                pfl_name region)
{
    uint64_t *known = &worker->pollers[region % COUNT_OF(worker->pollers)], key = (uint64_t)region + 1;
    if (unlikely(*known >> 1 != key))
        *known = key << 1 | polls(operations, region);
    return *known & 1;
}

static pfl_error *keep_half(struct pfl_operations *operations, const struct transfers_row *row)
{
    bool completes = row->posted == PFL_NULL_I64;
    struct pfl_half_request half = {row->request,
                                    completes ? row->end : row->posted,
                                    operations->processes[row->track],
                                    row->track,
                                    (uint32_t)row->turn,
                                    completes};
    pthread_mutex_lock(&operations->lock);
    pfl_error *error = VEC_PUSH(&operations->halves, half);
    pthread_mutex_unlock(&operations->lock);
    return error;
}

static ALWAYS_INLINE pfl_error *keep_transfer(struct pfl_operations *operations, const struct transfers_row *row,
                                              uint32_t call)
{
    TRY(check_number(operations, row->turn));
    bool posted = row->posted != PFL_NULL_I64;
    *pfl_transfer_to_write(operations, row->track, (uint32_t)row->turn) =
        (struct pfl_transfer){.posted = posted ? row->posted : row->start,
                              .time = row->time,
                              .communicator = row->communicator,
                              .tag = row->tag,
                              .call = call,
                              .peer = row->peer & PFL_NO_PEER,
                              .present = true,
                              .sends = row->sends};
    bool probed = row->probe != PFL_NULL_I64 && call != PFL_NONE && row->call - row->probe <= UINT16_MAX;
    if (unlikely(probed || operations->with_bytes))
        pfl_set_details(
            operations, row->track, (uint32_t)row->turn,
            (struct pfl_transfer_details){row->bytes, row->track, probed ? (uint16_t)(row->call - row->probe) : 0});
    return unlikely(call == PFL_NONE || !posted) && operations->has_threads ? keep_half(operations, row) : NULL;
}

pfl_error *pfl_operations_take_transfers(struct pfl_operations *operations, unsigned worker,
                                         const struct transfers_row *rows, size_t count)
{
    uint32_t track = rows->track, call = PFL_NONE;
    if (unlikely(operations->workers[worker].track != track))
        operations->workers[worker].track = track;
    if (likely(rows->call != PFL_NULL_I64)) {
        TRY(check_number(operations, rows->call));
        call = (uint32_t)rows->call;
        bool polling = polls_cached(operations, &operations->workers[worker], rows->name);
        *pfl_call_to_write(&operations->calls, track, call) =
            (struct pfl_mpi_call){.start = rows->start, .end = rows->end, .path = rows->path, .polls = polling};
    }
    for (size_t i = 0; i < count; i++)
        TRY(keep_transfer(operations, &rows[i], call));
    TRY(pfl_records_drain(&operations->store, &operations->transfers[track]));
    TRY(pfl_records_drain(&operations->store, &operations->details[track]));
    return pfl_records_drain(&operations->store, &operations->calls.of[track]);
}

static enum pfl_pattern pattern_named(const struct pfl_operations *operations, pfl_name name)
{
    for (enum pfl_pattern pattern = PFL_BARRIER; pattern < PFL_PATTERNS; pattern++)
        if (operations->patterns[pattern] == name)
            return pattern;
    return PFL_OTHER_PATTERN;
}

static pfl_error *keep_barrier(struct pfl_operations *operations, pfl_name region)
{
    pthread_mutex_lock(&operations->lock);
    pfl_error *error = pfl_map_put(&operations->barriers, 0, region, 0);
    pthread_mutex_unlock(&operations->lock);
    return error;
}

static struct pfl_collective *collective_to_write(struct pfl_operations *operations, uint32_t track, uint32_t index)
{
    return pfl_record_to_write(&operations->store, &operations->collectives[track], sizeof(struct pfl_collective),
                               index);
}

static pfl_error *keep_collectives(struct pfl_operations *operations, unsigned worker, const struct pfl_batch *batch)
{
    SCOPED_MAP(barriers);
    for (size_t i = 0; i < batch->rows; i++) {
        struct collectives_row row = collectives_get(batch, i);
        enum pfl_pattern pattern = pattern_named(operations, row.pattern);
        TRY(check_number(operations, MAX(row.call, row.turn)));
        struct pfl_mpi_call call = {.start = row.start + row.busy,
                                    .end = row.end,
                                    .path = row.path,
                                    .polls = polls_cached(operations, &operations->workers[worker], row.name)};
        uint32_t forker = row.root == PFL_NONE ? operations->processes[row.track] : row.root; // EZTrace names none.
        if (pattern == PFL_OMP_FORK && forker != row.track && pfl_offer_cause(&call, PFL_FORKED, forker, row.start))
            call.company = PFL_ITS_TEAM;
        *pfl_call_to_write(&operations->calls, row.track, (uint32_t)row.call) = call;
        if ((pattern == PFL_OMP_BARRIER || (pattern == PFL_OMP_LOCK && row.start < row.end)) &&
            pfl_map_get(&barriers, 0, row.name) == PFL_NONE) {
            TRY(pfl_map_put(&barriers, 0, row.name, 0));
            TRY(keep_barrier(operations, row.name));
        }
        bool takes_lock = pattern == PFL_OMP_LOCK || pattern == PFL_WINDOW_LOCK || pattern == PFL_SHARED_WINDOW_LOCK;
        bool blocking = row.posted == PFL_NULL_I64;
        bool matches = pattern != PFL_OMP_FORK && pattern != PFL_PROBE && row.members != 1;
        *collective_to_write(operations, row.track, (uint32_t)row.turn) =
            (struct pfl_collective){.start = takes_lock ? row.end
                                             : blocking ? row.start
                                                        : row.posted,
                                    .end = row.end,
                                    .call = (uint32_t)row.call,
                                    .communicator = row.communicator,
                                    .members = row.members,
                                    .root = row.root,
                                    .place = row.place,
                                    .pattern = matches ? pattern : PFL_OTHER_PATTERN,
                                    .sends = row.bytes_sent != 0,
                                    .receives = row.bytes_received != 0,
                                    .blocking = blocking};
    }
    uint32_t track = operations->workers[worker].track = collectives_of(batch).track[0];
    TRY(pfl_records_drain(&operations->store, &operations->collectives[track]));
    return pfl_records_drain(&operations->store, &operations->calls.of[track]);
}

pfl_error *pfl_operations_take(struct pfl_operations *operations, unsigned worker, const struct pfl_batch *batch)
{
    pfl_table table = batch->schema->table;
    if (table == TABLE_collectives)
        return keep_collectives(operations, worker, batch);
    if (table == TABLE_call_paths) {
        uint32_t track = operations->workers[worker].track = call_paths_of(batch).track[0];
        return pfl_track_paths_take(&operations->calls.paths[track], batch);
    }
    if (table == TABLE_slices) {
        struct pfl_period *lifetime = &operations->lifetimes[slices_of(batch).track[0]];
        *lifetime = pfl_period_union(*lifetime, pfl_period_of_slices(batch));
    }
    return NULL;
}

pfl_error *pfl_operations_commit(struct pfl_operations *operations, unsigned worker)
{
    uint32_t track = operations->workers[worker].track;
    operations->workers[worker].track = PFL_NONE;
    if (track == PFL_NONE)
        return pfl_merge_paths(&operations->calls.tree, &(pfl_track_paths){0});
    for (size_t array = 0; array < ARRAYS_PER_TRACK; array++)
        TRY(pfl_records_trim(&operations->store, &operations->store.arrays[array * operations->track_count + track]));
    return pfl_merge_paths(&operations->calls.tree, &operations->calls.paths[track]);
}

static pfl_error *correct_track(void *context, uint32_t track, unsigned slot)
{
    struct pfl_operations *operations = context;
    struct pfl_record_store *store = &operations->store;
    const struct pfl_rank_clocks *clocks = &operations->clocks;
    for (uint32_t i = 0; i < operations->transfers[track].count; i++) {
        struct pfl_transfer *transfer = pfl_transfer_to_write(operations, track, i);
        transfer->posted = pfl_corrected(clocks, track, transfer->posted);
        transfer->time = pfl_corrected(clocks, track, transfer->time);
        TRY(pfl_records_pass(store, &operations->transfers[track], i));
    }
    for (uint32_t i = 0; i < operations->collectives[track].count; i++) {
        struct pfl_collective *part = collective_to_write(operations, track, i);
        part->start = pfl_corrected(clocks, track, part->start);
        part->end = pfl_corrected(clocks, track, part->end);
        TRY(pfl_records_pass(store, &operations->collectives[track], i));
    }
    for (uint32_t i = 0; i < operations->calls.of[track].count; i++) {
        struct pfl_mpi_call *call = pfl_call_to_write(&operations->calls, track, i);
        call->until = call->start = pfl_corrected(clocks, track, call->start);
        call->end = pfl_corrected(clocks, track, call->end);
        if (call->kind != PFL_FORKED)
            *call =
                (struct pfl_mpi_call){.start = call->start, .end = call->end, .path = call->path, .polls = call->polls};
        TRY(pfl_records_pass(store, &operations->calls.of[track], i));
    }
    return NULL;
}

pfl_error *pfl_operations_correct(struct pfl_operations *operations)
{
    return pfl_visit_tracks(operations->study,
                            &(struct pfl_track_visitor){operations, operations->track_count, correct_track});
}
