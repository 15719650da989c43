// Turns the rows of `transfers` and `collectives` into records.
#include "subjects/mpi/parallel.h"
#include "table/schemas/parallel.h"

_Static_assert(sizeof(struct pfl_transfer) <= PFL_RECORD_SIZE && sizeof(struct pfl_collective) <= PFL_RECORD_SIZE &&
                   sizeof(struct pfl_call) <= PFL_RECORD_SIZE,
               "raise PFL_RECORD_SIZE");

static pfl_error *check_number(const struct pfl_parallel *parallel, int64_t number)
{
    if (likely(number < PFL_NONE))
        return NULL;
    return pfl_fail(PFL_LIMIT, parallel->study->source->input.path, "cut it with `perfloom export otf2 --to T`",
                    "a track has more than 4 billion MPI operations");
}

// These calls return at once, so they do not wait even if the partner comes while they run.
static bool polls(const struct pfl_parallel *parallel, pfl_name region)
{
    const char *name = pfl_dict_cstr(&parallel->study->source->names, region);
    name += (name[0] | ' ') == 'p';
    return (strnlen(name, 5) == 5 && (name[4] | ' ') == 't' && strncasecmp(name, "MPI_Test", 8) == 0) ||
           strcmp(name, "MPI_Request_get_status") == 0;
}

static pfl_error *keep_half(struct pfl_parallel *parallel, struct transfers_row row)
{
    bool completes = row.posted == PFL_NULL_I64;
    return VEC_PUSH(&parallel->halves, (struct pfl_half_request){row.request, completes ? row.end : row.posted,
                                                                 parallel->tracks[row.track].process, row.track,
                                                                 (uint32_t)row.turn, completes});
}

static pfl_error *keep_transfers(struct pfl_parallel *parallel, const struct pfl_batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++) {
        struct transfers_row row = transfers_get(batch, i);
        bool completed = row.call != PFL_NULL_I64;
        TRY(check_number(parallel, MAX(row.turn, row.call)));
        *pfl_transfer_at(parallel, row.track, (uint32_t)row.turn) =
            (struct pfl_transfer){.posted = row.posted == PFL_NULL_I64 ? row.start : row.posted,
                                  .time = row.time,
                                  .bytes = row.bytes,
                                  .peer = row.peer,
                                  .communicator = row.communicator,
                                  .tag = row.tag,
                                  .call_track = row.track,
                                  .call = completed ? (uint32_t)row.call : PFL_NONE,
                                  .present = true,
                                  .sends = row.sends};
        if (completed && (!i || transfers_of(batch).call[i - 1] != row.call))
            *pfl_call_at(parallel, row.track, (uint32_t)row.call) = (struct pfl_call){
                .start = row.start, .end = row.end, .path = row.path, .polls = polls(parallel, row.name)};
        if (parallel->has_threads && (!completed || row.posted == PFL_NULL_I64))
            TRY(keep_half(parallel, row));
    }
    return NULL;
}

static enum pfl_pattern pattern_named(const struct pfl_parallel *parallel, pfl_name name)
{
    enum pfl_pattern pattern = PFL_PATTERNS - 1;
    while (pattern != PFL_OTHER_PATTERN && parallel->patterns[pattern] != name)
        pattern--;
    return pattern;
}

static pfl_error *keep_collectives(struct pfl_parallel *parallel, const struct pfl_batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++) {
        struct collectives_row row = collectives_get(batch, i);
        enum pfl_pattern pattern = pattern_named(parallel, row.pattern);
        TRY(check_number(parallel, MAX(row.call, parallel->collectives[row.track].count)));
        struct pfl_call call = {.start = row.start + row.busy, .end = row.end, .path = row.path};
        if (pattern == PFL_OMP_FORK && row.root != PFL_NONE)
            pfl_offer_cause(&call, PFL_FORKED, row.root, row.start);
        *pfl_call_at(parallel, row.track, (uint32_t)row.call) = call;
        if (pattern == PFL_OMP_BARRIER)
            TRY(pfl_map_put(&parallel->barrier_names, 0, row.name, 0));
        if (pattern == PFL_OMP_FORK || pattern == PFL_OTHER_PATTERN || row.members == 1)
            continue;
        struct pfl_records *records = &parallel->collectives[row.track];
        *(struct pfl_collective *)pfl_record_at(&parallel->spill, records, records->count) =
            (struct pfl_collective){row.start, (uint32_t)row.call,  row.communicator,       row.members, row.root,
                                    pattern,   row.bytes_sent != 0, row.bytes_received != 0};
    }
    return NULL;
}

static pfl_error *keep_records(struct pfl_parallel *parallel, const struct pfl_batch *batch)
{
    pthread_mutex_lock(&parallel->lock);
    pfl_error *error =
        batch->schema->table == TABLE_transfers ? keep_transfers(parallel, batch) : keep_collectives(parallel, batch);
    error = error ? error : pfl_record_file_check(&parallel->spill);
    pthread_mutex_unlock(&parallel->lock);
    return error;
}

pfl_error *pfl_take_exchanges(void *state, unsigned worker_number, const struct pfl_batch *batch)
{
    struct pfl_parallel *parallel = state;
    struct pfl_parallel_worker *worker = &parallel->workers[worker_number];
    if (batch->schema->table == TABLE_transfers)
        TRY(pfl_take_traffic(parallel, worker, batch));
    if (!parallel->with_matching)
        return NULL;
    pfl_table table = batch->schema->table;
    if (table == TABLE_transfers || table == TABLE_collectives)
        return keep_records(parallel, batch);
    if (table == TABLE_call_paths) {
        worker->track = call_paths_of(batch).track[0];
        return pfl_track_paths_take(&parallel->tracks[worker->track].paths, batch);
    }
    if (table == TABLE_slices) {
        struct pfl_parallel_track *track = &parallel->tracks[slices_of(batch).track[0]];
        track->whole = pfl_period_union(track->whole, pfl_period_of_slices(batch));
        return NULL;
    }
    return NULL;
}

pfl_error *pfl_commit_exchanges(void *state, unsigned worker_number)
{
    struct pfl_parallel *parallel = state;
    struct pfl_parallel_worker *worker = &parallel->workers[worker_number];
    TRY(pfl_merge_paths(&parallel->paths,
                        worker->track == PFL_NONE ? &(pfl_track_paths){0} : &parallel->tracks[worker->track].paths));
    worker->track = PFL_NONE;
    return pfl_commit_traffic(parallel, worker);
}
