// Why ranks and threads wait. docs/mpi.md defines each figure. This file runs the stages, and hands each what the
// earlier ones made:
//
//   scan      operations, self times, traffic
//   match     messages and collectives tell each call whom it waited for
//   sum       waits, efficiency, imbalance
//   explain   the critical path and the root causes choose periods, and a second scan profiles those
#include "subjects/mpi/critical_path.h"
#include "subjects/mpi/efficiency.h"
#include "subjects/mpi/matching/collectives.h"
#include "subjects/mpi/page/report.h"
#include "subjects/mpi/quality_findings.h"
#include "subjects/mpi/subject.h"
#include "subjects/mpi/tables.h"
#include "subjects/mpi/traffic.h"
#include "subjects/mpi/wait_findings.h"

#define TRAFFIC_TABLES &TABLE_message_matrix, &TABLE_message_sizes
#define WAIT_TABLES &TABLE_waits, &TABLE_efficiency, &TABLE_critical_profile, &TABLE_imbalance
#define MATCHED_TABLES WAIT_TABLES, &TABLE_critical_path, &TABLE_deliveries, &TABLE_findings

/** The last of the period profiles is the critical path's. Each of the others explains a group of waits. */
enum { CRITICAL_PROFILE = PFL_PERIOD_PROFILES - 1, MOST_EXPLAINED = CRITICAL_PROFILE };

struct analysis {
    struct pfl_study *study;
    bool filtered; /**< Then messages have a scan of their own, since partners may lie outside the filter. */

    struct pfl_traffic traffic;
    struct pfl_operations *operations; /**< NULL if only the traffic is wanted. The rest is then unused. */
    struct pfl_self_times times;
    struct pfl_period_profiles profiles;

    struct pfl_message_anomalies messages;
    struct pfl_anomaly collectives;
    struct pfl_threads threads;
    struct pfl_wait_sums waits;
    pfl_region_means means;
};

static void request_messages(const struct analysis *analysis, struct pfl_request *request)
{
    request->columns[TABLE_transfers] = PFL_ALL_COLUMNS;
    if (analysis->operations)
        pfl_operations_request(request);
    if (pfl_study_wants(analysis->study, TABLE_findings) || pfl_study_wants(analysis->study, TABLE_critical_profile))
        request->revisits = analysis->profiles.revisits;
}

static pfl_error *take_messages(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct analysis *analysis = state;
    if (batch->schema->table == TABLE_transfers)
        TRY(pfl_traffic_take(&analysis->traffic, worker, batch));
    return analysis->operations ? pfl_operations_take(analysis->operations, worker, batch) : NULL;
}

static pfl_error *commit_messages(void *state, unsigned worker)
{
    struct analysis *analysis = state;
    TRY(pfl_traffic_commit(&analysis->traffic, worker));
    return analysis->operations ? pfl_operations_commit(analysis->operations, worker) : NULL;
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    if (!pfl_filter_keeps_metric(study->filter, pfl_dict_find(&study->source->names, pfl_cstr("time"))))
        return NULL;
    struct analysis *analysis;
    TRY(ALLOCATE(analysis, 1));
    *state = analysis;
    analysis->study = study;
    analysis->filtered = study->filter->tracks || pfl_filter_has_window(study->filter);
    TRY(pfl_traffic_init(&analysis->traffic, study));
    TRY(pfl_self_times_init(&analysis->times, study));
    if (pfl_tables_have_any(study->questions->tables, PFL_LIST(MATCHED_TABLES))) {
        TRY(pfl_operations_create(study, &analysis->operations));
        TRY(pfl_period_profiles_init(&analysis->profiles, study));
    }
    if (!analysis->filtered)
        request_messages(analysis, &study->request);
    return NULL;
}

static void destroy(void *state)
{
    struct analysis *analysis = state;
    pfl_traffic_free(&analysis->traffic);
    pfl_operations_destroy(analysis->operations);
    pfl_self_times_free(&analysis->times);
    pfl_period_profiles_free(&analysis->profiles);
    free(analysis->threads.tracks);
    free(analysis->waits.groups.at);
    free(analysis->means.at);
    free(analysis);
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct analysis *analysis = state;
    if (batch->schema->table == TABLE_slices)
        TRY(pfl_self_times_take(&analysis->times, worker, batch));
    return analysis->filtered ? NULL : take_messages(analysis, worker, batch);
}

static pfl_error *commit(void *state, unsigned worker)
{
    struct analysis *analysis = state;
    TRY(pfl_self_times_commit(&analysis->times, worker));
    return analysis->filtered ? NULL : commit_messages(analysis, worker);
}

static pfl_error *scan_unfiltered(struct analysis *analysis)
{
    const struct pfl_filter everything = {.from = INT64_MIN, .to = INT64_MAX};
    struct pfl_request request = {.filter = &everything};
    request_messages(analysis, &request);
    return pfl_study_again(analysis->study, &request, &(struct pfl_consumer){analysis, take_messages, commit_messages});
}

// This is the last stage that writes to the records, so whatever changes their times belongs before its end.
static pfl_error *match(struct analysis *analysis)
{
    struct pfl_operations *operations = analysis->operations;
    TRY(pfl_match_messages(operations, &analysis->messages));
    TRY(pfl_match_collectives(operations, &analysis->collectives));
    for (uint32_t track = 0; track < operations->track_count; track++)
        operations->calls.of[track].read_only = true;
    return pfl_find_threads(operations, &analysis->threads);
}

static pfl_error *sum(struct analysis *analysis)
{
    const struct pfl_study *study = analysis->study;
    pfl_self_times_mark_barriers(&analysis->times, &analysis->operations->barriers);
    TRY(pfl_sum_waits(study, &analysis->operations->calls, &analysis->waits));
    TRY(pfl_list_efficiency(study, &analysis->threads, &analysis->times, analysis->waits.total));
    return pfl_list_imbalance(study, &analysis->threads, &analysis->times, &analysis->means);
}

static pfl_error *explain(struct analysis *analysis)
{
    struct pfl_study *study = analysis->study;
    const struct pfl_threads *threads = &analysis->threads;
    const struct pfl_calls *calls = &analysis->operations->calls;
    const struct pfl_wait_sums *waits = &analysis->waits;
    struct pfl_period_profiles *profiles = &analysis->profiles;
    bool with_findings = pfl_study_wants(study, TABLE_findings);

    int64_t length = 0;
    if (pfl_study_wants(study, TABLE_critical_path) || pfl_study_wants(study, TABLE_critical_profile))
        TRY(pfl_walk_critical_path(study, threads, calls, profiles, CRITICAL_PROFILE, &length));
    struct pfl_root_cause causes[MOST_EXPLAINED];
    unsigned count = with_findings ? pfl_groups_to_explain(waits, analysis->times.total, MOST_EXPLAINED) : 0;
    for (unsigned i = 0; i < count; i++)
        TRY(pfl_find_late_track(study, threads, calls, &waits->groups.at[i], profiles, i, &causes[i]));
    TRY(pfl_record_store_check(calls->store));

    TRY(pfl_period_profiles_scan(profiles));

    if (pfl_study_wants(study, TABLE_critical_profile))
        TRY(pfl_list_critical_profile(study, profiles, CRITICAL_PROFILE, length, &analysis->means));
    for (unsigned i = 0; i < count; i++) {
        pfl_find_late_region(profiles, i, &analysis->operations->barriers, &causes[i]);
        TRY(pfl_explain_waits(study, threads, &calls->tree, waits, analysis->times.total, i, causes[i]));
    }
    if (!with_findings)
        return NULL;
    TRY(pfl_report_anomalies(study, threads, &analysis->messages, &analysis->collectives));
    return pfl_report_long_startup(study, threads, &analysis->times);
}

static pfl_error *finish(void *state)
{
    struct analysis *analysis = state;
    if (analysis->filtered)
        TRY(scan_unfiltered(analysis));
    TRY(pfl_list_message_sizes(&analysis->traffic));
    if (!analysis->operations)
        return NULL;
    TRY(match(analysis));
    TRY(sum(analysis));
    return explain(analysis);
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
    .pictured = PFL_LIST(&TABLE_critical_path),
    .leads_section = PFL_LIST(&TABLE_efficiency, &TABLE_waits, &TABLE_message_matrix, &TABLE_file_totals),
    .write_section = pfl_write_mpi_section,
};
