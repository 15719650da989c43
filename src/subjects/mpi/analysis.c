// Why ranks and threads wait. docs/mpi.md defines each figure. This file runs the stages, and hands each what the
// earlier ones made:
//
//   scan      operations, work, self times, traffic
//   match     messages and collectives tell each call whom it waited for, again if the clocks need correcting
//   sum       waits, efficiency, imbalance
//   explain   the critical path and the delays, from what the tracks ran between their calls; findings
#include "subjects/mpi/critical_path.h"
#include "subjects/mpi/efficiency.h"
#include "subjects/mpi/hidden_waits.h"
#include "subjects/mpi/matching/collectives.h"
#include "subjects/mpi/matching/messages.h"
#include "subjects/mpi/page/report.h"
#include "subjects/mpi/quality_findings.h"
#include "subjects/mpi/subject.h"
#include "subjects/mpi/tables.h"
#include "subjects/mpi/traffic.h"
#include "subjects/mpi/wait_findings.h"

#define TRAFFIC_TABLES &TABLE_message_matrix, &TABLE_message_sizes
#define WAIT_TABLES &TABLE_waits, &TABLE_efficiency, &TABLE_critical_profile, &TABLE_imbalance, &TABLE_clock_offsets
#define MATCHED_TABLES WAIT_TABLES, &TABLE_delays, &TABLE_critical_path, &TABLE_deliveries, &TABLE_findings

struct analysis {
    struct pfl_study *study;
    bool filtered; /**< Then messages have a scan of their own, since partners may lie outside the filter. */

    struct pfl_transfer_sink sink;
    struct pfl_path_sum_sink sums;
    struct pfl_traffic traffic;
    struct pfl_operations *operations; /**< NULL if only the traffic is wanted. The rest is then unused. */
    struct pfl_self_times times;

    struct pfl_message_anomalies messages;
    struct pfl_anomaly collectives;
    struct pfl_threads threads;
    struct pfl_wait_sums waits;
    pfl_region_means means;
    pfl_critical_times critical;
    pfl_delay_list delays;
};

static void request_messages(const struct analysis *analysis, struct pfl_request *request)
{
    request->transfers = &analysis->sink;
    bool with_work = pfl_tables_have_any(analysis->study->questions->tables,
                                         PFL_LIST(&TABLE_findings, &TABLE_critical_profile, &TABLE_delays));
    if (analysis->operations)
        pfl_operations_request(analysis->operations, with_work, request);
}

static pfl_error *take_transfers(void *state, unsigned worker, const struct transfers_row *rows, size_t count)
{
    struct analysis *analysis = state;
    TRY(pfl_traffic_take(&analysis->traffic, worker, rows, count));
    return analysis->operations ? pfl_operations_take_transfers(analysis->operations, worker, rows, count) : NULL;
}

// Sums come with the work log, and so only in the scan that the operations are taken from.
static pfl_error *take_sums(void *state, unsigned worker, const struct pfl_path_sums *sums)
{
    struct analysis *analysis = state;
    if (!analysis->filtered)
        pfl_self_times_take_sums(&analysis->times, worker, sums);
    struct pfl_period *lifetime = &analysis->operations->lifetimes[sums->track];
    lifetime->to = MAX(lifetime->to, sums->end);
    return NULL;
}

static pfl_error *take_messages(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct analysis *analysis = state;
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
    analysis->sink = (struct pfl_transfer_sink){analysis, take_transfers};
    analysis->filtered = study->filter->tracks || pfl_filter_has_window(study->filter);
    TRY(pfl_traffic_init(&analysis->traffic, study));
    TRY(pfl_self_times_init(&analysis->times, study));
    if (pfl_tables_have_any(study->questions->tables, PFL_LIST(MATCHED_TABLES)))
        TRY(pfl_operations_create(study, &analysis->operations));
    analysis->sums = (struct pfl_path_sum_sink){analysis, take_sums, study->request.path_sums};
    study->request.path_sums = &analysis->sums;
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
    free(analysis->threads.tracks);
    free(analysis->waits.groups.at);
    free(analysis->means.at);
    free(analysis->critical.at);
    free(analysis->delays.at);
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
    struct pfl_request request = {.filter = &everything, .path_sums = &(struct pfl_path_sum_sink){analysis, take_sums}};
    request_messages(analysis, &request);
    return pfl_study_again(analysis->study, &request, &(struct pfl_consumer){analysis, take_messages, commit_messages});
}

static pfl_error *match_all(struct analysis *analysis, bool with_deliveries)
{
    analysis->messages = (struct pfl_message_anomalies){0};
    analysis->collectives = (struct pfl_anomaly){0};
    TRY(pfl_match_messages(analysis->operations, with_deliveries, &analysis->messages));
    return pfl_match_collectives(analysis->operations, &analysis->collectives);
}

static pfl_error *correct_clocks(struct analysis *analysis)
{
    struct pfl_operations *operations = analysis->operations;
    struct pfl_period run = PFL_NO_PERIOD;
    for (uint32_t track = 0; track < operations->track_count; track++)
        run = pfl_period_union(run, operations->lifetimes[track]);
    TRY(pfl_begin_clock_evidence(&operations->clocks, operations->track_count, run));
    TRY(match_all(analysis, false));
    TRY(pfl_fit_clocks(&operations->clocks, operations->track_count, analysis->study->job));
    TRY(pfl_operations_correct(operations));
    operations->clocks.disorder = (struct pfl_disorder){0};
    return match_all(analysis, false);
}

// This is the last stage that writes to the records. A cut archive may pair the wrong events, which says nothing of
// clocks.
static pfl_error *match(struct analysis *analysis)
{
    struct pfl_operations *operations = analysis->operations;
    TRY(pfl_join_requests(operations));
    TRY(match_all(analysis, pfl_study_wants(analysis->study, TABLE_deliveries)));
    if (operations->clocks.disorder.count && !analysis->study->source->lacks_messages)
        TRY(correct_clocks(analysis));
    return pfl_find_threads(operations, &analysis->threads);
}

static pfl_error *sum(struct analysis *analysis)
{
    const struct pfl_study *study = analysis->study;
    pfl_self_times_mark_barriers(&analysis->times, &analysis->operations->barriers);
    TRY(pfl_sum_waits(study, &analysis->operations->calls, &analysis->waits));
    TRY(pfl_list_efficiency(study, &analysis->threads, &analysis->times, &analysis->waits));
    return pfl_list_imbalance(study, &analysis->threads, &analysis->times, &analysis->means);
}

static pfl_error *find_critical_path(struct analysis *analysis)
{
    if (!pfl_tables_have_any(analysis->study->questions->tables,
                             PFL_LIST(&TABLE_findings, &TABLE_critical_path, &TABLE_critical_profile)))
        return NULL;
    return pfl_walk_critical_path(analysis->operations, &analysis->threads, &analysis->critical);
}

// No page shows the table. If there is little waiting, and no doubt about the clocks, no finding needs them either.
static pfl_error *find_delays(struct analysis *analysis)
{
    const struct pfl_study *study = analysis->study;
    const struct pfl_rank_clocks *clocks = &analysis->operations->clocks;
    bool for_table = pfl_study_wants(study, TABLE_delays) &&
                     (!study->questions->for_page || clocks->lines || clocks->disorder.count);
    bool for_findings = pfl_study_wants(study, TABLE_findings) &&
                        pfl_share(analysis->waits.total, analysis->times.total) >= PFL_WORTH_A_NOTE;
    if (!for_table && !for_findings)
        return NULL;
    return pfl_find_delays(analysis->operations, &analysis->threads, &analysis->waits, &analysis->delays);
}

static pfl_error *follow_waits(void *analysis, size_t index, unsigned slot)
{
    return index ? find_delays(analysis) : find_critical_path(analysis);
}

// The critical path and the delays are found side by side, unless they must trim the store.
static pfl_error *explain(struct analysis *analysis)
{
    struct pfl_study *study = analysis->study;
    const struct pfl_threads *threads = &analysis->threads;
    bool with_findings = pfl_study_wants(study, TABLE_findings);
    struct pfl_pool *pool = study->job->caller->pool;
    unsigned slots = analysis->operations->store.overflowed ? 1 : pfl_pool_slots(pool, 2);
    TRY(pfl_pool_run(pool, &(struct pfl_pipeline){analysis, 2, slots, .work = follow_waits}));
    if (pfl_study_wants(study, TABLE_critical_profile))
        TRY(pfl_list_critical_profile(study, &analysis->critical, &analysis->means));
    if (pfl_study_wants(study, TABLE_delays) && !study->questions->for_page)
        TRY(pfl_list_delays(study, &analysis->operations->calls.tree, &analysis->delays, analysis->waits.total));
    TRY(pfl_record_store_check(&analysis->operations->store));
    TRY(pfl_report_clocks(study, threads, &analysis->operations->clocks));
    if (!with_findings)
        return NULL;
    int64_t led_back = 0;
    TRY(pfl_explain_waits(study,
                          &(struct pfl_wait_evidence){analysis->operations, threads, &analysis->waits,
                                                      &analysis->delays, &analysis->critical, &analysis->means,
                                                      analysis->times.total},
                          &led_back));
    TRY(pfl_report_hidden_waits(study, analysis->operations, threads, &analysis->times, led_back));
    const struct pfl_rank_clocks *clocks = &analysis->operations->clocks;
    if (clocks->lines && clocks->disorder.sum < PFL_WORTH_A_NOTE * (double)analysis->times.total)
        analysis->messages.early_receives.count = 0; // No correction is perfect.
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
