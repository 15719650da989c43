// Gives each sampled event its metric, weight, track and labels.
#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "formats/jfr/recording.h"

enum { MS = 1000000, DEFAULT_CPU_INTERVAL = 10 * MS, DEFAULT_WALL_INTERVAL = 50 * MS };
enum { BATCH_ROWS_PER_CHUNK = 256, SAMPLES_PER_CHECK = 1 << 12 };

static const struct {
    const char *name, *unit;
    enum pfl_metric_kind kind;
} metrics[] = {
    [METRIC_CPU_TIME] = {"cpu-time", "ns", PFL_MEASURES_CPU},
    [METRIC_CPU] = {"cpu", "ns", PFL_MEASURES_CPU},
    [METRIC_COUNTER] = {NULL, "events", PFL_MEASURES_UNKNOWN},
    [METRIC_SAMPLES] = {"samples", "events", PFL_MEASURES_CPU},
    [METRIC_WALL] = {"wall", "ns", PFL_MEASURES_WALL},
    [METRIC_ALLOC] = {"alloc", "bytes", PFL_MEASURES_ALLOCATION},
    [METRIC_ALLOC_TLAB] = {"alloc-tlab", "bytes", PFL_MEASURES_ALLOCATION},
    [METRIC_LOCK] = {"lock", "ns", PFL_MEASURES_WAIT},
    [METRIC_PARK] = {"park", "ns", PFL_MEASURES_WAIT},
    [METRIC_NATIVE] = {"native", "ns", PFL_MEASURES_WALL},
    [METRIC_NATIVE_SAMPLES] = {"native-samples", "events", PFL_MEASURES_WALL},
};

static const struct pfl_loss_kind java_only = {
    "partial_sampling", "the JDK samples only Java code, and skips samples, so `cpu` is less than the JVM's CPU time",
    NULL, "for all of it, record with async-profiler, or with jdk.CPUTimeSample from JDK 25 on", true};

/** What the events of one role with one detail have in common. */
struct jfr_meaning {
    enum jfr_metric metric;
    pfl_name name, labels;
};

static pfl_error *add_thread(struct jfr_recording *recording, const struct jfr_chunk *chunk,
                             const struct jfr_record *sample, uint32_t *out)
{
    struct pfl_source *source = recording->loaded->source;
    struct jfr_record thread = jfr_follow(chunk, sample, SAMPLE_THREAD, JFR_THREAD);
    bool is_virtual = thread.values.of[THREAD_VIRTUAL]; // There may be millions, so they share a track.
    uint32_t tid = is_virtual ? 0 : (uint32_t)thread.values.of[THREAD_OS_ID];
    uint64_t java_id = is_virtual ? UINT64_MAX : thread.values.of[THREAD_JAVA_ID];
    *out = pfl_map_get(&recording->tracks, tid, java_id);
    int64_t pid = *out == PFL_NONE ? PFL_NULL_I64 : tracks_get(source->held.of[TABLE_tracks], *out).pid;
    if (*out == PFL_NONE || (pid != PFL_NULL_I64 && pid != recording->pid)) {
        TRY(pfl_add_track(source, pfl_blank_track(), out));
        TRY(pfl_map_put(&recording->tracks, tid, java_id, *out));
    }
    struct tracks_arrays tracks = tracks_of(source->held.of[TABLE_tracks]);
    tracks.tid[*out] = tid ? tid : PFL_NULL_I64;
    tracks.pid[*out] = recording->pid;
    tracks.process[*out] = recording->process;
    struct pfl_buffer *name = &recording->text;
    pfl_buffer_set(name, "%s", is_virtual ? "virtual threads" : "");
    if (!name->size)
        jfr_put_text(chunk, &thread, THREAD_JAVA_NAME, name);
    if (!name->size)
        jfr_put_text(chunk, &thread, THREAD_OS_NAME, name);
    TRY(pfl_buffer_check(name));
    return name->size ? pfl_intern(&source->names, pfl_buffer_str(name), &tracks.name[*out]) : NULL;
}

static bool is_cpu_event(struct pfl_str event)
{
    return pfl_str_is(event, "cpu") || pfl_str_is(event, "itimer") || pfl_str_is(event, "ctimer") ||
           pfl_str_is(event, "cpu-clock");
}

// Where async-profiler writes both CPU and wall samples as this event, only the latter have a state.
static enum jfr_metric metric_of_execution(const struct jfr_recording *recording, const struct jfr_chunk *chunk,
                                           bool has_state)
{
    const struct jfr_profiler_settings *settings = &recording->profiler;
    if (!chunk->types.of_async_profiler)
        return recording->execution_periods.count ? METRIC_CPU : METRIC_SAMPLES;
    if (!settings->are_known)
        return METRIC_SAMPLES;
    struct pfl_str event = pfl_dict_str(&recording->loaded->source->names, settings->event);
    if (pfl_str_is(event, "wall") || (settings->has_wall && has_state))
        return METRIC_WALL;
    return is_cpu_event(event) ? METRIC_CPU : METRIC_COUNTER;
}

// Most parking is that of a pool's idle threads. Parking on one of these is waiting for a lock.
static bool is_lock(struct pfl_str class)
{
    return pfl_str_starts(class, "java.util.concurrent.locks.Reentrant") ||
           pfl_str_starts(class, "java.util.concurrent.locks.StampedLock") ||
           pfl_str_starts(class, "java.util.concurrent.Semaphore");
}

static enum jfr_metric metric_of(const struct jfr_recording *recording, const struct jfr_chunk *chunk,
                                 enum jfr_role role, struct pfl_str detail)
{
    switch (role) {
    case JFR_EXECUTION:
        return metric_of_execution(recording, chunk, !pfl_str_is(detail, "STATE_DEFAULT"));
    case JFR_NATIVE:
        return recording->native_periods.count ? METRIC_NATIVE : METRIC_NATIVE_SAMPLES;
    case JFR_CPU_TIME:
        return METRIC_CPU_TIME;
    case JFR_WALL:
        return METRIC_WALL;
    case JFR_ALLOCATION:
        return METRIC_ALLOC;
    case JFR_MONITOR:
        return METRIC_LOCK;
    case JFR_PARK:
        return is_lock(detail) ? METRIC_LOCK : METRIC_PARK;
    default: // Each kind of event tells all allocation, so the two must not be added up.
        return recording->has_allocation_samples ? METRIC_ALLOC_TLAB : METRIC_ALLOC;
    }
}

static pfl_error *use_metric(struct jfr_recording *recording, struct jfr_meaning *meaning)
{
    meaning->name = recording->profiler.event;
    if (meaning->metric != METRIC_COUNTER)
        TRY(pfl_intern(&recording->loaded->source->names, pfl_cstr(metrics[meaning->metric].name), &meaning->name));
    for (size_t i = 0; i < recording->metrics.count; i++)
        if (recording->metrics.at[i].name == meaning->name)
            return NULL;
    return VEC_PUSH(&recording->metrics, (struct jfr_used_metric){meaning->metric, meaning->name});
}

static pfl_error *add_meaning(struct jfr_recording *recording, const struct jfr_chunk *chunk,
                              const struct jfr_record *sample)
{
    struct pfl_source *source = recording->loaded->source;
    struct pfl_buffer *text = &recording->text;
    struct jfr_record class = jfr_follow(chunk, sample, SAMPLE_DETAIL, JFR_CLASS);
    text->size = 0;
    if (class.type)
        jfr_put_class(chunk, &class, text);
    else
        jfr_put_text(chunk, sample, SAMPLE_DETAIL, text);
    TRY(pfl_buffer_check(text));
    struct pfl_str detail = pfl_buffer_str(text);
    struct jfr_meaning meaning = {metric_of(recording, chunk, sample->type->role, detail)};
    TRY(use_metric(recording, &meaning));
    const char *event = source->settings->options.event;
    if (meaning.metric == METRIC_CPU && !chunk->types.of_async_profiler && !chunk->has[JFR_CPU_TIME] &&
        (!event || strcasecmp(event, metrics[METRIC_CPU].name) == 0))
        TRY(pfl_lose(&source->losses, &java_only, 1, "%s", ""));
    bool is_state = meaning.metric == METRIC_WALL && pfl_str_starts(detail, "STATE_");
    for (size_t i = 0; is_state && i < detail.size; i++)
        text->at[i] = (char)tolower((uint8_t)text->at[i]);
    if (class.type || is_state) {
        size_t skipped = is_state ? strlen("STATE_") : 0;
        pfl_buffer_set(&recording->label, "{\"%s\":", is_state ? "state" : "class");
        pfl_put_json_string(&recording->label, (struct pfl_str){detail.at + skipped, detail.size - skipped});
        pfl_putc(&recording->label, '}');
        TRY(pfl_buffer_check(&recording->label));
        TRY(pfl_intern(&source->names, pfl_buffer_str(&recording->label), &meaning.labels));
    }
    return VEC_PUSH(&recording->meanings, meaning);
}

static int64_t interval_or(int64_t interval, int64_t otherwise)
{
    return interval > 0 ? interval : otherwise;
}

static pfl_error *weigh(const struct jfr_recording *recording, const struct jfr_chunk *chunk, uint32_t offset,
                        const struct jfr_record *sample, enum jfr_metric metric, struct samples_row *row)
{
    const struct jfr_profiler_settings *settings = &recording->profiler;
    const uint64_t *values = sample->values.of;
    row->weight = 1;
    if (metric == METRIC_CPU)
        row->weight = chunk->types.of_async_profiler ? interval_or(settings->interval, DEFAULT_CPU_INTERVAL)
                                                     : jfr_period_at(&recording->execution_periods, row->time);
    else if (metric == METRIC_NATIVE)
        row->weight = jfr_period_at(&recording->native_periods, row->time);
    else if (metric == METRIC_COUNTER)
        row->weight = interval_or(settings->interval, 1);
    else if (metric == METRIC_WALL)
        row->weight =
            interval_or(settings->has_wall ? settings->wall_interval : settings->interval, DEFAULT_WALL_INTERVAL);
    else if (metric == METRIC_ALLOC || metric == METRIC_ALLOC_TLAB)
        row->weight = (int64_t)(values[SAMPLE_AMOUNT] ? values[SAMPLE_AMOUNT] : values[SAMPLE_EXTRA]);
    else if (metric == METRIC_CPU_TIME || metric == METRIC_LOCK || metric == METRIC_PARK)
        TRY(jfr_to_ns(chunk, offset, values[SAMPLE_AMOUNT], &row->weight));
    row->weight = MAX(row->weight, 0); // A thread that moves to another CPU may see the ticks go back.
    row->period = row->weight ? row->weight : PFL_NULL_I64;
    return NULL;
}

// One event stands for the samples of a thread that stayed idle. They are spread over their time, in a few rows.
static pfl_error *add_batch(struct jfr_recording *recording, const struct jfr_chunk *chunk, uint32_t offset,
                            const struct jfr_record *sample, struct samples_row row)
{
    int64_t count = (int32_t)sample->values.of[SAMPLE_AMOUNT], start = row.time, span;
    if (count < 0 || (double)count * (double)row.period > 0x1p60)
        return pfl_corrupt(chunk->path, chunk->header.offset + offset,
                           "an event stands for an impossible number of samples");
    TRY(jfr_to_ns(chunk, offset, sample->values.of[SAMPLE_EXTRA], &span));
    int64_t gap = span > 0 && count > 1 ? span / (count - 1) : row.period;
    int64_t each = 1 + MAX(chunk->header.duration / row.period, count) / BATCH_ROWS_PER_CHUNK;
    for (int64_t done = 0; done < count; done += each) {
        row.time = start + done * gap;
        row.weight = MIN(each, count - done) * row.period;
        TRY(pfl_loaded_sample(recording->loaded, row));
    }
    return NULL;
}

static pfl_error *add_sample(struct jfr_recording *recording, struct jfr_traces *traces, uint32_t offset)
{
    const struct jfr_chunk *chunk = traces->chunk;
    struct jfr_record sample = jfr_event_at(chunk, offset);
    const uint64_t *values = sample.values.of;
    struct samples_row row = {.track = pfl_map_get(&recording->known, 0, values[SAMPLE_THREAD]), .cpu = PFL_NONE};
    TRY(jfr_time_of(recording, chunk, offset, values[SAMPLE_TIME], &row.time));
    if (row.track == PFL_NONE) {
        TRY(add_thread(recording, chunk, &sample, &row.track));
        TRY(pfl_map_put(&recording->known, 0, values[SAMPLE_THREAD], row.track));
    }
    size_t number = pfl_map_get(&recording->known, sample.type->role, values[SAMPLE_DETAIL]);
    if (number == PFL_NONE) {
        number = recording->meanings.count;
        TRY(add_meaning(recording, chunk, &sample));
        TRY(pfl_map_put(&recording->known, sample.type->role, values[SAMPLE_DETAIL], number));
    }
    struct jfr_meaning meaning = recording->meanings.at[number];
    row.event = meaning.name;
    row.labels = meaning.labels;
    TRY(weigh(recording, chunk, offset, &sample, meaning.metric, &row));
    TRY(jfr_stack_of(&recording->stacks, traces, &sample, &row.stack));
    if (sample.type->role == JFR_ALLOCATION)
        return jfr_add_allocation(&recording->allocations, recording->loaded, values[SAMPLE_THREAD], row);
    return sample.type->role == JFR_WALL ? add_batch(recording, chunk, offset, &sample, row)
                                         : pfl_loaded_sample(recording->loaded, row);
}

pfl_error *jfr_add_samples(struct jfr_recording *recording, struct jfr_traces *traces)
{
    const struct jfr_chunk *chunk = traces->chunk;
    jfr_clear_map(&recording->known);
    recording->meanings.count = 0;
    recording->has_allocation_samples |= chunk->has[JFR_ALLOCATION];
    for (size_t i = 0; i < chunk->samples.count; i++) {
        if (i % SAMPLES_PER_CHECK == 0)
            TRY(pfl_job_check(recording->loaded->job));
        TRY(add_sample(recording, traces, chunk->samples.at[i]));
    }
    return jfr_settle_allocations(&recording->allocations, recording->loaded);
}

pfl_error *jfr_list_metrics(struct jfr_recording *recording)
{
    for (enum jfr_metric metric = 0; metric < COUNT_OF(metrics); metric++)
        for (size_t i = 0; i < recording->metrics.count; i++)
            if (recording->metrics.at[i].metric == metric)
                TRY(pfl_add_profile_metric(recording->loaded->source, recording->metrics.at[i].name,
                                           metrics[metric].unit, metrics[metric].kind));
    return NULL;
}
