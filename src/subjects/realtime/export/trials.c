// Measures each trial by itself, as parse_exps.py does before it sums up over trials.
#include "subjects/realtime/export/trials.h"
#include "import/labels.h"
#include "subjects/realtime/schedule.h"

enum { RECORD_LOSS = PFL_PLOTTED_EVENTS, MISS_RATIO, TARD_MAX, TARD_AVG, BLOCK_AVG, BLOCK_MAX };
enum { MOST_AT_ONCE = 32, IDS = 256 };

#define MOST_RECORD_LOSS 0.2

const char *const pfl_plotted_names[PFL_PLOTTED] = {
    "SCHED",           "RELEASE",     "SCHED2",     "TICK",     "CXS",      "LOCK",      "UNLOCK",
    "RELEASE_LATENCY", "record-loss", "miss-ratio", "tard-max", "tard-avg", "block-avg", "block-max"};

static const struct pfl_loss_kind lossy_tasks = {
    "lossy_tasks", "a task lost over 20% of its jobs' records", "tasks lost over 20% of their jobs' records",
    "only record-loss counts such tasks; raise CONFIG_SCHED_TASK_TRACE_SHIFT", false};

/** Sums of the differences from the first sample, which lose no precision to a large mean. */
struct sums {
    int64_t count;
    uint64_t first, min, max;
    long double plain, squared;
};

struct measuring {
    struct pfl_opened *opened;
    uint32_t number;
    struct sums sums[IDS];
    VEC(struct overhead_losses_row) events;
    struct pfl_schedule schedule;
    struct pfl_moments of[PFL_PLOTTED];
    struct pfl_losses losses;
};

struct gathering {
    pfl_trace *trace;
    struct pfl_job job;
    struct measuring *slots;
    struct pfl_dict keys; /**< A trial's code is its index plus one. */
    struct pfl_trials *trials;
};

void pfl_moments_add(struct pfl_moments *moments, struct pfl_moments more)
{
    if (!moments->count || !more.count) {
        *moments = more.count ? more : *moments;
        return;
    }
    long double step = more.mean - moments->mean, share = (long double)more.count / (moments->count + more.count);
    moments->squares += more.squares + step * step * share * moments->count;
    moments->mean += step * share;
    moments->min = MIN(moments->min, more.min);
    moments->max = MAX(moments->max, more.max);
    moments->count += more.count;
}

static void add_sample(struct sums *sums, uint64_t value)
{
    if (unlikely(!sums->count++))
        sums->first = sums->min = value;
    sums->min = MIN(sums->min, value);
    sums->max = MAX(sums->max, value);
    long double difference = (int64_t)(value - sums->first);
    sums->plain += difference;
    sums->squared += difference * difference;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct measuring *measuring = context;
    if (batch->schema->table == TABLE_overhead_samples) {
        struct overhead_samples_arrays samples = overhead_samples_of(batch);
        for (size_t i = 0; i < batch->rows; i++)
            add_sample(&measuring->sums[samples.id[i]], samples.raw[i]);
        return NULL;
    }
    for (size_t i = 0; batch->schema->table == TABLE_overhead_losses && i < batch->rows; i++)
        TRY(VEC_PUSH(&measuring->events, overhead_losses_get(batch, i)));
    return pfl_schedule_take(&measuring->schedule, batch);
}

static pfl_error *measure_event(struct measuring *measuring, struct overhead_losses_row event)
{
    const struct pfl_source *source = measuring->opened->source;
    struct sums sums = measuring->sums[event.id];
    size_t plotted = 0;
    while (plotted < PFL_PLOTTED_EVENTS &&
           !pfl_str_is(pfl_dict_str(&source->names, event.event), pfl_plotted_names[plotted]))
        plotted++;
    if (plotted == PFL_PLOTTED_EVENTS || !sums.count)
        return NULL;
    if (!pfl_str_is(pfl_dict_str(&source->names, event.unit), "ns"))
        return pfl_fail(PFL_UNSUPPORTED, source->input.path, "add clock-frequency to its params.py, or give --cpu-mhz",
                        "parse-exps is in microseconds, and this trace's clock rate is unknown");
    double per_us = isnan(event.cpu_mhz) ? 1000 : event.cpu_mhz;
    long double offset = sums.plain / sums.count;
    measuring->of[plotted] =
        (struct pfl_moments){sums.count, (double)sums.min / per_us, (double)sums.max / per_us,
                             (sums.first + offset) / per_us, (sums.squared - sums.plain * offset) / per_us / per_us};
    return NULL;
}

// Tardiness is in periods.
static pfl_error *measure_task(struct measuring *measuring, const struct pfl_task *task)
{
    struct task_stats_row row;
    TRY(pfl_task_stats(&measuring->schedule, task, &row));
    if (row.period <= 0 || !(row.jobs + row.lost_jobs))
        return NULL;
    double loss = pfl_share(row.lost_jobs, row.jobs + row.lost_jobs), period = (double)row.period;
    pfl_moments_add(&measuring->of[RECORD_LOSS], pfl_moments_of(loss));
    if (loss > MOST_RECORD_LOSS)
        return pfl_lose(&measuring->losses, &lossy_tasks, 1, "%.*s", STR_ARGS(row.name));
    pfl_moments_add(&measuring->of[MISS_RATIO], pfl_moments_of(row.miss_ratio));
    pfl_moments_add(&measuring->of[TARD_MAX], pfl_moments_of((double)row.max_tardiness / period));
    pfl_moments_add(&measuring->of[TARD_AVG], pfl_moments_of(row.mean_tardiness / period));
    pfl_moments_add(&measuring->of[BLOCK_AVG], pfl_moments_of(pfl_share(row.blocking, row.suspensions) / 1000));
    pfl_moments_add(&measuring->of[BLOCK_MAX], pfl_moments_of((double)row.max_blocking / 1000));
    return NULL;
}

static bool is_trial(const struct pfl_source *source)
{
    return pfl_tables_have_any(source->fills, PFL_LIST(&TABLE_overhead_samples, &TABLE_jobs)) &&
           !pfl_str_is(pfl_source_noted(source, "run"), "unfinished");
}

static pfl_error *measure_source(void *context, size_t index, unsigned slot)
{
    struct gathering *gathering = context;
    struct measuring *measuring = &gathering->slots[slot];
    measuring->number = (uint32_t)index;
    TRY(pfl_source_acquire(gathering->trace, &gathering->job, measuring->number, &measuring->opened));
    if (!is_trial(measuring->opened->source))
        return pfl_losses_add(&measuring->losses, &measuring->opened->losses);
    struct pfl_request request = {.best_effort = true};
    request.columns[TABLE_overhead_samples] = PFL_BIT(overhead_samples_id) | PFL_BIT(overhead_samples_raw);
    request.columns[TABLE_overhead_losses] = PFL_ALL_COLUMNS;
    pfl_schedule_request(&request);
    TRY(pfl_scan_source(measuring->opened, &gathering->job, &request, &(struct pfl_consumer){measuring, take, NULL},
                        &measuring->losses));
    for (size_t i = 0; i < measuring->events.count; i++)
        TRY(measure_event(measuring, measuring->events.at[i]));
    TRY(pfl_schedule_finish(&measuring->schedule));
    for (size_t i = 0; i < measuring->schedule.tasks.count; i++)
        TRY(measure_task(measuring, &measuring->schedule.tasks.at[i]));
    return NULL;
}

static pfl_error *add_to_trial(struct gathering *gathering, const struct measuring *measuring)
{
    const struct pfl_source *source = measuring->opened->source;
    struct pfl_str all = pfl_dict_str(&source->names, source->labels);
    SCOPED_BUFFER(labels);
    for (struct pfl_label label; pfl_labels_next(&all, &label);)
        if (!pfl_str_is(label.key, "cpu") && !pfl_str_is(label.key, "msg"))
            pfl_labels_set(&labels, label.key, label.json);
    TRY(pfl_buffer_check(&labels));
    const char *path = source->input.path;
    pfl_name code;
    TRY(pfl_internf(&gathering->keys, &code, "%.*s%s", (int)(pfl_base_name(path) - path), path,
                    pfl_buffer_cstr(&labels)));
    TRY(VEC_EXTEND(&gathering->trials->list, code, 0));
    struct pfl_trial *trial = &gathering->trials->list.at[code - 1];
    trial->labels = trial->labels ? trial->labels : strdup(pfl_buffer_cstr(&labels));
    for (size_t i = 0; i < PFL_PLOTTED; i++)
        pfl_moments_add(&trial->of[i], measuring->of[i]);
    return trial->labels ? NULL : pfl_no_memory();
}

static void clear(pfl_trace *trace, struct measuring *measuring)
{
    if (measuring->opened)
        pfl_source_release(trace, measuring->number);
    free(measuring->events.at);
    pfl_schedule_free(&measuring->schedule);
    pfl_losses_free(&measuring->losses);
    *measuring = (struct measuring){0};
}

static pfl_error *keep_source(void *context, size_t index, unsigned slot)
{
    struct gathering *gathering = context;
    struct measuring *measuring = &gathering->slots[slot];
    const struct pfl_source *source = measuring->opened->source;
    pfl_tables_join(&gathering->trials->fills, source->fills);
    pfl_losses_warn(&measuring->losses, &gathering->job, source->input.path);
    if (is_trial(source))
        TRY(add_to_trial(gathering, measuring));
    clear(gathering->trace, measuring);
    return NULL;
}

pfl_error *pfl_measure_trials(pfl_trace *trace, struct pfl_trials *out)
{
    struct gathering gathering = {trace, pfl_job_begin(&trace->caller), .trials = out};
    unsigned slots = pfl_pool_slots(trace->caller.pool, MIN(trace->entries.count, MOST_AT_ONCE));
    TRY(ALLOCATE(gathering.slots, slots));
    pfl_dict_init(&gathering.keys);
    pfl_error *error = pfl_pool_run(trace->caller.pool, &(struct pfl_pipeline){&gathering, trace->entries.count, slots,
                                                                               NULL, measure_source, keep_source});
    for (unsigned i = 0; i < slots; i++)
        clear(trace, &gathering.slots[i]);
    free(gathering.slots);
    pfl_dict_free(&gathering.keys);
    return error;
}

void pfl_trials_free(struct pfl_trials *trials)
{
    for (size_t i = 0; i < trials->list.count; i++)
        free(trials->list.at[i].labels);
    free(trials->list.at);
}
