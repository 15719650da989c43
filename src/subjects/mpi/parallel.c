// Sets up the analysis of a parallel program, and runs its steps.
#include "subjects/mpi/parallel.h"

#include "subjects/mpi/subject.h"
#include "subjects/mpi/tables.h"
#include <inttypes.h>

#define TRAFFIC_TABLES &TABLE_message_matrix, &TABLE_message_sizes
#define WAIT_TABLES &TABLE_waits, &TABLE_efficiency, &TABLE_critical_profile, &TABLE_imbalance
#define MATCHED_TABLES WAIT_TABLES, &TABLE_critical_path, &TABLE_deliveries, &TABLE_findings

enum { RECORD_BUDGET = 128 << 20 };

void pfl_put_worker(struct pfl_buffer *out, const struct pfl_parallel *parallel, uint32_t track)
{
    if (parallel->tracks[track].main == track && pfl_rank_of(parallel, track) != PFL_NULL_I64)
        pfl_putf(out, "rank %" PRId64, pfl_rank_of(parallel, track));
    else
        pfl_put_track(out, parallel->study->source, track);
}

pfl_error *pfl_name_worker(const struct pfl_parallel *parallel, uint32_t track, bool as_thread, struct pfl_str *out)
{
    struct pfl_source *source = parallel->study->source;
    SCOPED_BUFFER(text);
    if (as_thread)
        pfl_put_track(&text, source, track);
    else
        pfl_put_worker(&text, parallel, track);
    TRY(pfl_buffer_check(&text));
    pfl_name name;
    TRY(pfl_intern(&source->names, pfl_buffer_str(&text), &name));
    *out = pfl_dict_str(&source->names, name);
    return NULL;
}

static pfl_error *find_processes(struct pfl_parallel *parallel)
{
    SCOPED_MAP(firsts);
    for (uint32_t track = 0; track < parallel->track_count; track++) {
        struct tracks_row row = tracks_get(&parallel->study->source->held.of[TABLE_tracks], track);
        bool ranked = row.rank != PFL_NULL_I64;
        uint64_t key = ranked ? (uint64_t)row.rank : row.process;
        uint32_t first = ranked || row.process ? MIN(pfl_map_get(&firsts, ranked, key), track) : track;
        TRY(pfl_map_put(&firsts, ranked, key, first));
        parallel->tracks[track] =
            (struct pfl_parallel_track){.process = first, .whole = PFL_NO_PERIOD, .shown = PFL_NO_PERIOD};
        parallel->has_threads |= first != track;
    }
    return NULL;
}

static void ask_for_exchanges(const struct pfl_parallel *parallel, struct pfl_request *request)
{
    request->columns[TABLE_transfers] = PFL_ALL_COLUMNS;
    if (!parallel->with_matching)
        return;
    request->columns[TABLE_collectives] = request->columns[TABLE_call_paths] = PFL_ALL_COLUMNS;
    request->columns[TABLE_slices] |= PFL_PERIOD_COLUMNS;
    if (pfl_study_wants(parallel->study, TABLE_findings) || pfl_study_wants(parallel->study, TABLE_critical_profile))
        request->revisits = parallel->probes.revisits;
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct pfl_source *source = study->source;
    const struct pfl_filter *filter = study->filter;
    if (!pfl_filter_keeps_metric(filter, pfl_dict_find(&source->names, pfl_cstr("time"))))
        return NULL;
    struct pfl_parallel *parallel;
    TRY(ALLOCATE(parallel, 1));
    *state = parallel;
    pthread_mutex_init(&parallel->lock, NULL);
    parallel->study = study;
    parallel->filtered = filter->tracks || pfl_filter_has_window(filter);
    parallel->with_matching = pfl_tables_have_any(study->questions->tables, PFL_LIST(MATCHED_TABLES));
    parallel->spill.budget = RECORD_BUDGET;
    parallel->spill.job = study->job;
    size_t count = source->held.of[TABLE_tracks].rows;
    TRY(ALLOCATE(parallel->tracks, count));
    TRY(ALLOCATE(parallel->transfers, count));
    TRY(ALLOCATE(parallel->collectives, count));
    TRY(ALLOCATE(parallel->calls, count));
    parallel->track_count = (uint32_t)count;
    TRY(ALLOCATE(parallel->workers, study->workers));
    for (unsigned i = 0; i < study->workers; i++)
        parallel->workers[i].track = PFL_NONE;
    TRY(pfl_intern(&source->names, pfl_cstr("MPI"), &parallel->mpi));
    TRY(pfl_name_patterns(&source->names, parallel->patterns));
    TRY(find_processes(parallel));
    TRY(pfl_probes_init(&parallel->probes, study));

    study->request.columns[TABLE_slices] |=
        PFL_PERIOD_COLUMNS | PFL_BIT(slices_name) | PFL_BIT(slices_category) | PFL_BIT(slices_self);
    if (!parallel->filtered)
        ask_for_exchanges(parallel, &study->request);
    return NULL;
}

static void destroy(void *state)
{
    struct pfl_parallel *parallel = state;
    for (unsigned i = 0; parallel->workers && i < parallel->study->workers; i++) {
        struct pfl_parallel_worker *worker = &parallel->workers[i];
        free(worker->load_index.at);
        free(worker->loads.at);
        pfl_map_free(&worker->traffic_index);
        free(worker->traffic.at);
    }
    for (uint32_t track = 0; track < parallel->track_count; track++) {
        free(parallel->tracks[track].paths.at);
        free(parallel->transfers[track].blocks.at);
        free(parallel->collectives[track].blocks.at);
        free(parallel->calls[track].blocks.at);
    }
    void *const arrays[] = {parallel->workers,   parallel->tracks,    parallel->transfers, parallel->collectives,
                            parallel->calls,     parallel->halves.at, parallel->loads.at,  parallel->traffic.at,
                            parallel->groups.at, parallel->means.at};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    pfl_record_file_free(&parallel->spill);
    pfl_map_free(&parallel->barrier_names);
    pfl_map_free(&parallel->mean_index);
    pfl_merged_paths_free(&parallel->paths);
    pfl_probes_free(&parallel->probes);
    pthread_mutex_destroy(&parallel->lock);
    free(parallel);
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct pfl_parallel *parallel = state;
    if (batch->schema->table == TABLE_slices)
        return pfl_take_loads(parallel, &parallel->workers[worker], batch);
    return parallel->filtered ? NULL : pfl_take_exchanges(parallel, worker, batch);
}

static pfl_error *commit(void *state, unsigned worker)
{
    struct pfl_parallel *parallel = state;
    TRY(pfl_commit_loads(parallel, &parallel->workers[worker]));
    return parallel->filtered ? NULL : pfl_commit_exchanges(parallel, worker);
}

static pfl_error *complete_exchanges(struct pfl_parallel *parallel)
{
    if (!parallel->filtered) {
        for (uint32_t track = 0; track < parallel->track_count; track++)
            parallel->tracks[track].whole = parallel->tracks[track].shown;
        return NULL;
    }
    const struct pfl_filter everything = {.from = INT64_MIN, .to = INT64_MAX};
    struct pfl_request request = {.filter = &everything};
    ask_for_exchanges(parallel, &request);
    return pfl_study_again(parallel->study, &request,
                           &(struct pfl_consumer){parallel, pfl_take_exchanges, pfl_commit_exchanges});
}

// The costliest group stands for all waiting, which may be spread over many small ones.
static unsigned groups_to_explain(const struct pfl_parallel *parallel)
{
    unsigned count = 0;
    while (count < MIN(parallel->groups.count, PFL_BLAME_PROBES) &&
           pfl_share(count ? parallel->groups.at[count].duration : parallel->waiting, parallel->total) >=
               PFL_WORTH_A_NOTE)
        count++;
    return count;
}

static pfl_error *find_causes(struct pfl_parallel *parallel)
{
    const struct pfl_study *study = parallel->study;
    bool with_findings = pfl_study_wants(study, TABLE_findings);
    if (pfl_study_wants(study, TABLE_critical_path) || pfl_study_wants(study, TABLE_critical_profile))
        TRY(pfl_walk_critical_path(parallel));
    struct pfl_blame blames[PFL_BLAME_PROBES];
    unsigned count = with_findings ? groups_to_explain(parallel) : 0;
    for (unsigned group = 0; group < count; group++)
        TRY(pfl_blame_group(parallel, group, &blames[group]));
    TRY(pfl_record_file_check(&parallel->spill));
    TRY(pfl_probes_run(&parallel->probes));
    if (pfl_study_wants(study, TABLE_critical_profile))
        TRY(pfl_list_critical_profile(parallel));
    for (unsigned group = 0; group < count; group++)
        TRY(pfl_explain_group(parallel, group, blames[group]));
    return with_findings ? pfl_list_quality_findings(parallel) : NULL;
}

static pfl_error *finish(void *state)
{
    struct pfl_parallel *parallel = state;
    TRY(complete_exchanges(parallel));
    TRY(pfl_list_traffic(parallel));
    if (!parallel->with_matching)
        return NULL;
    TRY(pfl_match_messages(parallel));
    TRY(pfl_match_collectives(parallel));
    for (uint32_t track = 0; track < parallel->track_count; track++)
        parallel->calls[track].settled = true;
    TRY(pfl_list_waits(parallel));
    pfl_find_threads(parallel);
    TRY(pfl_list_efficiency(parallel));
    TRY(pfl_list_imbalance(parallel));
    return find_causes(parallel);
}

const struct pfl_analysis pfl_parallel_analysis = {
    .needs = PFL_LIST(&TABLE_transfers),
    .gives = PFL_LIST(MATCHED_TABLES, TRAFFIC_TABLES),
    .reported = PFL_LIST(WAIT_TABLES, TRAFFIC_TABLES),
    .create = create,
    .take = take,
    .commit = commit,
    .finish = finish,
    .destroy = destroy,
};
