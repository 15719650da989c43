#include "subjects/mpi/matching/operations.h"

#include "table/schemas/parallel.h"

_Static_assert(sizeof(struct pfl_transfer) <= PFL_RECORD_SIZE && sizeof(struct pfl_collective) <= PFL_RECORD_SIZE &&
                   sizeof(struct pfl_mpi_call) <= PFL_RECORD_SIZE,
               "raise PFL_RECORD_SIZE");

/** With many tracks, blocks are small, and the budget grows so that each array can keep the blocks in use. */
enum { RECORD_BUDGET = 176 << 20, MANY_TRACKS = 2048, HALVINGS = 3, BLOCKS_PER_TRACK = 16 };

static pfl_error *keep_work(void *context, uint32_t track, int64_t start, const struct pfl_work *pieces, size_t count)
{
    struct pfl_operations *operations = context;
    pthread_mutex_lock(&operations->lock);
    pfl_error *error = pfl_timeline_extend(&operations->work, track, start, pieces, count);
    pthread_mutex_unlock(&operations->lock);
    return error;
}

static pfl_error *find_processes(struct pfl_operations *operations)
{
    SCOPED_MAP(firsts);
    for (uint32_t track = 0; track < operations->track_count; track++) {
        struct tracks_row row = tracks_get(&operations->study->source->held.of[TABLE_tracks], track);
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
    operations->store.job = study->job;
    operations->calls.store = operations->work.store = &operations->store;
    operations->sink = (struct pfl_work_sink){operations, keep_work, pfl_window(study)};
    uint32_t count = (uint32_t)study->source->held.of[TABLE_tracks].rows;
    operations->store.halvings = count > MANY_TRACKS ? HALVINGS : 0;
    operations->store.budget = MAX(RECORD_BUDGET, (size_t)count * BLOCKS_PER_TRACK * (PFL_BLOCK_SIZE >> HALVINGS));
    TRY(ALLOCATE(operations->work.of, count));
    TRY(ALLOCATE(operations->processes, count));
    TRY(ALLOCATE(operations->lifetimes, count));
    TRY(ALLOCATE(operations->transfers, count));
    TRY(ALLOCATE(operations->collectives, count));
    TRY(ALLOCATE(operations->calls.of, count));
    TRY(ALLOCATE(operations->calls.paths, count));
    operations->clocks.processes = operations->processes;
    operations->track_count = operations->calls.track_count = count;
    for (uint32_t track = 0; track < count; track++)
        operations->lifetimes[track] = PFL_NO_PERIOD;
    TRY(ALLOCATE(operations->scanned_tracks, study->workers));
    for (unsigned worker = 0; worker < study->workers; worker++)
        operations->scanned_tracks[worker] = PFL_NONE;
    TRY(pfl_name_patterns(&study->source->names, operations->patterns));
    return find_processes(operations);
}

void pfl_operations_destroy(struct pfl_operations *operations)
{
    if (!operations)
        return;
    for (uint32_t track = 0; track < operations->track_count; track++) {
        free(operations->transfers[track].blocks.at);
        free(operations->collectives[track].blocks.at);
        free(operations->calls.of[track].blocks.at);
        free(operations->calls.paths[track].at);
        free(operations->work.of[track].records.blocks.at);
    }
    void *const arrays[] = {operations->processes,   operations->lifetimes,      operations->transfers,
                            operations->collectives, operations->calls.of,       operations->calls.paths,
                            operations->halves.at,   operations->scanned_tracks, operations->work.of};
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
    request->columns[TABLE_transfers] = request->columns[TABLE_collectives] = PFL_ALL_COLUMNS;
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

static pfl_error *keep_half(struct pfl_operations *operations, struct transfers_row row)
{
    bool completes = row.posted == PFL_NULL_I64;
    return VEC_PUSH(&operations->halves, (struct pfl_half_request){row.request, completes ? row.end : row.posted,
                                                                   operations->processes[row.track], row.track,
                                                                   (uint32_t)row.turn, completes});
}

static pfl_error *keep_transfers(struct pfl_operations *operations, const struct pfl_batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++) {
        struct transfers_row row = transfers_get(batch, i);
        bool completed = row.call != PFL_NULL_I64;
        TRY(check_number(operations, MAX(row.turn, row.call)));
        int64_t since_probe = completed && row.probe != PFL_NULL_I64 ? row.call - row.probe : 0;
        *pfl_transfer_at(operations, row.track, (uint32_t)row.turn) =
            (struct pfl_transfer){.posted = row.posted == PFL_NULL_I64 ? row.start : row.posted,
                                  .time = row.time,
                                  .bytes = row.bytes,
                                  .peer = row.peer,
                                  .communicator = row.communicator,
                                  .tag = row.tag,
                                  .call_track = row.track,
                                  .call = completed ? (uint32_t)row.call : PFL_NONE,
                                  .probe = since_probe <= UINT16_MAX ? (uint16_t)since_probe : 0,
                                  .present = true,
                                  .sends = row.sends};
        if (completed && (!i || transfers_of(batch).call[i - 1] != row.call))
            *pfl_call_at(&operations->calls, row.track, (uint32_t)row.call) = (struct pfl_mpi_call){
                .start = row.start, .end = row.end, .path = row.path, .polls = polls(operations, row.name)};
        if (operations->has_threads && (!completed || row.posted == PFL_NULL_I64))
            TRY(keep_half(operations, row));
    }
    return NULL;
}

static enum pfl_pattern pattern_named(const struct pfl_operations *operations, pfl_name name)
{
    for (enum pfl_pattern pattern = PFL_BARRIER; pattern < PFL_PATTERNS; pattern++)
        if (operations->patterns[pattern] == name)
            return pattern;
    return PFL_OTHER_PATTERN;
}

static pfl_error *keep_collectives(struct pfl_operations *operations, const struct pfl_batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++) {
        struct collectives_row row = collectives_get(batch, i);
        enum pfl_pattern pattern = pattern_named(operations, row.pattern);
        TRY(check_number(operations, MAX(row.call, row.turn)));
        struct pfl_mpi_call call = {
            .start = row.start + row.busy, .end = row.end, .path = row.path, .polls = polls(operations, row.name)};
        uint32_t forker = row.root == PFL_NONE ? operations->processes[row.track] : row.root; // EZTrace names none.
        if (pattern == PFL_OMP_FORK && forker != row.track && pfl_offer_cause(&call, PFL_FORKED, forker, row.start))
            call.company = PFL_ITS_TEAM;
        *pfl_call_at(&operations->calls, row.track, (uint32_t)row.call) = call;
        if (pattern == PFL_OMP_BARRIER || (pattern == PFL_OMP_LOCK && row.start < row.end))
            TRY(pfl_map_put(&operations->barriers, 0, row.name, 0));
        bool takes_lock = pattern == PFL_OMP_LOCK || pattern == PFL_WINDOW_LOCK || pattern == PFL_SHARED_WINDOW_LOCK;
        bool blocking = row.posted == PFL_NULL_I64;
        bool matches = pattern != PFL_OMP_FORK && pattern != PFL_PROBE && row.members != 1;
        *pfl_collective_at(operations, row.track, (uint32_t)row.turn) =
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
    return NULL;
}

static pfl_error *keep_records(struct pfl_operations *operations, const struct pfl_batch *batch)
{
    pthread_mutex_lock(&operations->lock);
    pfl_error *error = batch->schema->table == TABLE_transfers ? keep_transfers(operations, batch)
                                                               : keep_collectives(operations, batch);
    error = error ? error : pfl_record_store_check(&operations->store);
    pthread_mutex_unlock(&operations->lock);
    return error;
}

pfl_error *pfl_operations_take(struct pfl_operations *operations, unsigned worker, const struct pfl_batch *batch)
{
    pfl_table table = batch->schema->table;
    if (table == TABLE_transfers || table == TABLE_collectives)
        return keep_records(operations, batch);
    if (table == TABLE_call_paths) {
        uint32_t track = operations->scanned_tracks[worker] = call_paths_of(batch).track[0];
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
    uint32_t track = operations->scanned_tracks[worker];
    operations->scanned_tracks[worker] = PFL_NONE;
    return pfl_merge_paths(&operations->calls.tree,
                           track == PFL_NONE ? &(pfl_track_paths){0} : &operations->calls.paths[track]);
}

static void correct_track(struct pfl_operations *operations, uint32_t track)
{
    const struct pfl_rank_clocks *clocks = &operations->clocks;
    for (uint32_t i = 0; i < operations->transfers[track].count; i++) {
        struct pfl_transfer *transfer = pfl_transfer_at(operations, track, i);
        transfer->posted = pfl_corrected(clocks, track, transfer->posted);
        transfer->time = pfl_corrected(clocks, track, transfer->time);
    }
    for (uint32_t i = 0; i < operations->collectives[track].count; i++) {
        struct pfl_collective *part = pfl_collective_at(operations, track, i);
        part->start = pfl_corrected(clocks, track, part->start);
        part->end = pfl_corrected(clocks, track, part->end);
    }
    for (uint32_t i = 0; i < operations->calls.of[track].count; i++) {
        struct pfl_mpi_call *call = pfl_call_at(&operations->calls, track, i);
        call->until = call->start = pfl_corrected(clocks, track, call->start);
        call->end = pfl_corrected(clocks, track, call->end);
        if (call->kind != PFL_FORKED)
            *call =
                (struct pfl_mpi_call){.start = call->start, .end = call->end, .path = call->path, .polls = call->polls};
    }
}

pfl_error *pfl_operations_correct(struct pfl_operations *operations)
{
    pfl_record_store_allow_writes(&operations->store);
    for (uint32_t track = 0; track < operations->track_count; track++) {
        operations->transfers[track].read_only = operations->collectives[track].read_only = false;
        correct_track(operations, track);
        TRY(pfl_job_check(operations->study->job));
    }
    return pfl_record_store_check(&operations->store);
}
