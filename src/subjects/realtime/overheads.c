// The statistics of an overhead trace. Samples are counted by value as they come, and none is kept.
#include <stdio.h>

#include "base/bytes.h"
#include "base/number.h"
#include "import/labels.h"
#include "subjects/realtime/groups.h"
#include "subjects/realtime/page/overheads.h"
#include "subjects/realtime/subject.h"
#include "subjects/realtime/tables.h"

/** For a few records, no other thread is woken. */
enum { CPUS = 256, FEW_RECORDS = 1 << 18 };

#define STATISTICS &TABLE_overheads, &TABLE_overheads_by_cpu, &TABLE_overhead_histogram, &TABLE_overhead_cdf

/** A trace has one partition, so there is one worker. */
struct overheads {
    struct pfl_study *study;
    uint32_t cpu_mask;                           /**< 0 unless CPUs must be told apart. */
    struct pfl_counter *counters[PFL_EVENT_IDS]; /**< By event, then by CPU. */
    struct pfl_counter *parts[PFL_MOST_PARTS];   /**< By part, then by event. */
    struct pfl_reducer reducer;
    VEC(struct overhead_losses_row) losses;
    struct pfl_series_set set;
};

static pfl_error *take_part(void *state, unsigned part, const struct pfl_batch *batch, size_t stride)
{
    struct overheads *overheads = state;
    if (!overheads->parts[part]) {
        TRY(ALLOCATE(overheads->parts[part], PFL_EVENT_IDS));
        for (size_t id = 0; id < PFL_EVENT_IDS; id++)
            overheads->parts[part][id].is_part = true;
    }
    struct pfl_counter *counters = overheads->parts[part];
    struct overhead_samples_arrays samples = overhead_samples_of(batch);
    for (size_t i = 0, rows = batch->rows; i < rows; i++)
        TRY(pfl_counter_add(&counters[samples.id[i]], load64((const char *)samples.raw + i * stride, false)));
    return NULL;
}

static pfl_error *settle_part(void *state, unsigned part, pfl_table table, bool counts)
{
    struct overheads *overheads = state;
    for (size_t id = 0; overheads->parts[part] && id < PFL_EVENT_IDS; id++) {
        struct pfl_counter *more = &overheads->parts[part][id];
        if (!more->limit && !more->distribution.count)
            continue;
        if (!overheads->counters[id])
            TRY(ALLOCATE(overheads->counters[id], 1));
        TRY(pfl_counter_move(counts ? overheads->counters[id] : NULL, more));
    }
    return NULL;
}

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct overheads *overheads;
    TRY(ALLOCATE(overheads, 1));
    *state = overheads;
    overheads->study = study;
    // A cut draws CPU by CPU, so that both tables describe the same samples.
    bool by_cpu = pfl_study_wants(study, TABLE_overheads_by_cpu) && !study->questions->for_page;
    overheads->cpu_mask = by_cpu || study->source->settings->options.equal_samples ? CPUS - 1 : 0;
    uint64_t columns = PFL_BIT(overhead_samples_id) | PFL_BIT(overhead_samples_raw);
    if (overheads->cpu_mask) { // Parts by CPU would cost more to add up than to count.
        study->request.columns[TABLE_overhead_samples] |= columns | PFL_BIT(overhead_samples_cpu);
    } else {
        overheads->reducer = (struct pfl_reducer){overheads, .take = take_part, .settle = settle_part};
        overheads->reducer.columns[TABLE_overhead_samples] = columns;
        study->request.reducer = &overheads->reducer;
    }
    study->request.columns[TABLE_overhead_losses] = PFL_ALL_COLUMNS;
    return NULL;
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    struct overheads *overheads = state;
    for (size_t i = 0; batch->schema->table == TABLE_overhead_losses && i < batch->rows; i++)
        TRY(VEC_PUSH(&overheads->losses, overhead_losses_get(batch, i)));
    if (batch->schema->table != TABLE_overhead_samples)
        return NULL;
    struct overhead_samples_arrays samples = overhead_samples_of(batch);
    for (size_t i = 0, rows = batch->rows, mask = overheads->cpu_mask; i < rows; i++) {
        struct pfl_counter **counters = &overheads->counters[samples.id[i]];
        if (unlikely(!*counters))
            TRY(ALLOCATE(*counters, mask + 1));
        TRY(pfl_counter_add(&(*counters)[mask ? samples.cpu[i] & mask : 0], samples.raw[i]));
    }
    return NULL;
}

static int64_t count_missing_records(const struct pfl_study *study)
{
    const struct pfl_batch *diagnostics = study->out->of[TABLE_diagnostics];
    for (size_t i = 0; i < diagnostics->rows; i++)
        if (pfl_str_is(diagnostics_get(diagnostics, i).kind, "lost_records"))
            return diagnostics_get(diagnostics, i).count;
    return 0;
}

static int64_t count_records(const struct pfl_study *study)
{
    double records = pfl_label_number(pfl_source_noted(study->source, "records"));
    return isnan(records) ? 0 : (int64_t)records;
}

static pfl_error *finish_counters(void *context, size_t id, unsigned slot)
{
    const struct overheads *overheads = context;
    for (size_t cpu = 0; overheads->counters[id] && cpu <= overheads->cpu_mask; cpu++)
        TRY(pfl_counter_finish(&overheads->counters[id][cpu]));
    return NULL;
}

static void take_samples(struct overheads *overheads, struct pfl_series *series)
{
    if (!overheads->counters[series->id])
        return;
    struct pfl_counter *counter = &overheads->counters[series->id][series->cpu & overheads->cpu_mask];
    series->distribution = counter->distribution;
    counter->distribution = (struct pfl_distribution){0};
    for (size_t i = 0; !isnan(series->cpu_mhz) && i < series->distribution.values.count; i++)
        series->distribution.values.at[i].value = series->distribution.values.at[i].value * 1000 / series->cpu_mhz;
    series->distribution.sorted =
        isnan(series->cpu_mhz) ? series->distribution.sorted : 0; // Rounding may make some equal.
}

// The rows of an event follow each other, and the `first` of them counts the trace.
static pfl_error *add_cpu(struct overheads *overheads, struct overhead_losses_row row, bool first)
{
    const struct pfl_study *study = overheads->study;
    bool in_ns = pfl_str_is(pfl_dict_str(&study->source->names, row.unit), "ns");
    struct pfl_series series = {row.id,
                                in_ns,
                                row.cpu,
                                .cpu_mhz = row.cpu_mhz,
                                .lost = row,
                                .traces = 1,
                                .records = count_records(study),
                                .missing_records = count_missing_records(study)};
    snprintf(series.event, sizeof series.event, "%s", pfl_dict_cstr(&study->source->names, row.event));
    take_samples(overheads, &series);
    pfl_error *error = overheads->cpu_mask ? pfl_series_add(&overheads->set, &series) : NULL;
    series.cpu = PFL_NONE;
    if (!first)
        series.traces = series.records = series.missing_records = 0;
    error = error ? error : pfl_series_add(&overheads->set, &series);
    pfl_distribution_free(&series.distribution);
    return error;
}

static int costliest_first(const void *left, const void *right)
{
    const struct profile_row *a = left, *b = right;
    int order = pfl_str_order(b->metric, a->metric);
    order = order ? order : ORDER(b->self, a->self);
    return order ? order : pfl_str_order(a->name, b->name);
}

static pfl_error *list_profile(const struct overheads *overheads)
{
    SCOPED_VEC VEC(struct profile_row) rows = {0};
    for (size_t i = 0; i < overheads->set.list.count; i++) {
        const struct pfl_series *series = &overheads->set.list.at[i];
        if (series->cpu != PFL_NONE || !series->distribution.count)
            continue;
        double sum = pfl_distribution_sum(&series->distribution);
        int64_t count = series->distribution.count, total = sum < 0x1p63 ? llround(sum) : INT64_MAX;
        TRY(VEC_PUSH(&rows, (struct profile_row){pfl_cstr(pfl_is_latency(series) ? "latency" : "overhead"),
                                                 pfl_cstr(series->in_ns ? "ns" : "cycles"),
                                                 pfl_cstr(series->event),
                                                 {0},
                                                 count,
                                                 count,
                                                 total,
                                                 total}));
    }
    VEC_SORT(&rows, costliest_first);
    for (size_t i = 0, rank = 0; i < rows.count; i++) {
        rank = i && pfl_str_order(rows.at[i].metric, rows.at[i - 1].metric) == 0 ? rank + 1 : 0;
        if (rank < pfl_rows_to_list(overheads->study, rows.count))
            TRY(profile_add(overheads->study->out->of[TABLE_profile], rows.at[i]));
    }
    return NULL;
}

// What the sorting did is routine, and what it costs shows in each event's losses.
static pfl_error *examine_records(struct pfl_study *study)
{
    static const char *const covered[] = {"lost_records",  "holes",      "reordered",
                                          "refused_moves", "struck_out", "dropped_samples"};
    for (size_t i = 0; i < COUNT_OF(covered); i++)
        TRY(VEC_PUSH(&study->findings.covered, covered[i]));
    int64_t missing = count_missing_records(study), all = missing + count_records(study);
    if (!missing)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "The trace lacks %s record%s (%s of all), so any maximum may be too low. Trace fewer events, or raise "
             "CONFIG_SCHED_OVERHEAD_TRACE_SHIFT.",
             pfl_human_count(missing).text, pfl_plural(missing), pfl_human_percent(missing, all).text);
    double share = pfl_share(missing, all);
    return pfl_findings_add(
        &study->findings,
        (struct pfl_finding){pfl_cstr("lost_records"), {0}, NULL, share >= PFL_WORTH_A_WARNING, share}, &message);
}

static pfl_error *finish(void *state)
{
    struct overheads *overheads = state;
    struct pfl_study *study = overheads->study;
    struct pfl_pool *pool = study->job->caller->pool;
    unsigned slots = count_records(study) < FEW_RECORDS || pfl_pool_threads(pool) == 1 ? 1 : PFL_EVENT_IDS;
    TRY(pfl_pool_run(pool, &(struct pfl_pipeline){overheads, PFL_EVENT_IDS, slots, NULL, finish_counters}));
    const struct overhead_losses_row *losses = overheads->losses.at;
    for (size_t i = 0; i < overheads->losses.count; i++)
        TRY(add_cpu(overheads, losses[i], i == 0 || losses[i - 1].id != losses[i].id));
    struct pfl_str labels = sources_get(study->out->of[TABLE_sources], 0).labels;
    for (size_t i = 0; !pfl_groups_replace_sources(study) && i < overheads->set.list.count; i++) {
        TRY(pfl_series_list(&overheads->set.list.at[i], labels, study->questions->tables, study->out));
        TRY(pfl_series_examine(&overheads->set.list.at[i], (struct pfl_str){0}, &study->findings));
    }
    TRY(examine_records(study));
    return list_profile(overheads);
}

static pfl_error *combine(void **combined, void *state)
{
    const struct overheads *overheads = state;
    const struct pfl_study *study = overheads->study;
    // A page of many traces has no room for each.
    bool wanted = pfl_groups_replace_sources(study) || (study->questions->for_page && study->among > 1);
    return wanted && pfl_tables_have_any(study->questions->tables, PFL_LIST(STATISTICS, &TABLE_findings))
               ? pfl_groups_add(combined, study, &overheads->set)
               : NULL;
}

static void destroy(void *state)
{
    struct overheads *overheads = state;
    for (size_t id = 0; id < PFL_EVENT_IDS; id++) {
        for (size_t cpu = 0; overheads->counters[id] && cpu <= overheads->cpu_mask; cpu++)
            pfl_counter_free(&overheads->counters[id][cpu]);
        free(overheads->counters[id]);
    }
    for (size_t part = 0; part < PFL_MOST_PARTS; part++) {
        for (size_t id = 0; overheads->parts[part] && id < PFL_EVENT_IDS; id++)
            pfl_counter_free(&overheads->parts[part][id]);
        free(overheads->parts[part]);
    }
    free(overheads->losses.at);
    pfl_series_set_free(&overheads->set);
    free(overheads);
}

const struct pfl_analysis pfl_overheads_analysis = {
    .needs = PFL_LIST(&TABLE_overhead_samples),
    .gives = PFL_LIST(STATISTICS, &TABLE_profile, &TABLE_findings),
    .reported = PFL_LIST(&TABLE_overheads, &TABLE_overheads_by_cpu, &TABLE_overhead_histogram),
    .pictured = PFL_LIST(&TABLE_overhead_cdf),
    .main_table = &TABLE_overheads,
    .create = create,
    .take = take,
    .finish = finish,
    .destroy = destroy,
    .combine = combine,
    .conclude = pfl_groups_list,
    .destroy_combined = pfl_groups_destroy,
    .write_pages = pfl_write_overhead_pages,
};
