// Samples as Perfetto's own profiler writes them. A call stack is interned by the first packet that has it.
//
// The viewer's flame graph counts the samples of the selected threads, whatever their weights and events. So the
// samples of an event are made to weigh the same, and each further event gets processes and threads of its own.
#include "base/long_work.h"
#include "export/perfetto.h"
#include "import/tracks.h"

// The numbers of fields.
enum { PACKET_DEFAULTS = 59, PACKET_SAMPLE = 66, DEFAULTS_OF_SAMPLES = 12, DEFAULTS_TIMEBASE = 1, TIMEBASE_NAME = 10 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_COUNT = 6 };
enum { FUNCTION_NAMES = 5, FRAMES, STACKS, MAPPING_PATHS = 17, MAPPINGS = 19 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING, FRAME_ADDRESS, STACK_FRAME = 2, MAPPING_PATH = 7 };

/** Samples of unequal weights are replaced by at least this many, unless fewer can give every share exactly. */
enum { FEWEST_RESAMPLED = 20000, GAP_WITHOUT_TIMES = 1000000 };

struct ids {
    uint64_t pid, tid;
};

struct sequence {
    struct perfetto *perfetto;
    const struct pfl_sampled *sampled;
    struct pfl_map ids; /**< (field of the interned data, our number) to its id. */
    VEC(uint32_t) frames;
    VEC(struct samples_row) samples;
    bool is_first; /**< Of the source's events that have samples. */
    struct ids *tracks;
    struct pfl_map processes; /**< For a further event: the pid that is made up for each. */
};

static pfl_error *id_of(struct sequence *sequence, unsigned field, uint32_t number, uint32_t *out, bool *is_new)
{
    *out = pfl_map_get(&sequence->ids, field, number);
    *is_new = *out == PFL_NONE;
    *out = *is_new ? (uint32_t)sequence->ids.count + 1 : *out;
    return *is_new ? pfl_map_put(&sequence->ids, field, number, *out) : NULL;
}

static pfl_error *intern_frame(struct sequence *sequence, uint32_t frame, uint32_t *out)
{
    const struct pfl_exporting *exporting = sequence->perfetto->exporting;
    struct pfl_buffer *text = sequence->perfetto->out;
    bool is_new;
    TRY(id_of(sequence, FRAMES, frame, out, &is_new));
    if (!is_new)
        return NULL;
    const struct pfl_function *function = &exporting->functions.list.at[exporting->functions.of_frames.at[frame]];
    uint32_t name, mapping;
    TRY(id_of(sequence, FUNCTION_NAMES, function->name, &name, &is_new));
    if (is_new)
        perfetto_intern(text, FUNCTION_NAMES, name, pfl_dict_str(&exporting->source->names, function->name));
    TRY(id_of(sequence, MAPPINGS, function->module, &mapping, &is_new));
    if (is_new) {
        perfetto_intern(text, MAPPING_PATHS, mapping,
                        pfl_cstr(pfl_dict_cstr(&exporting->source->names, function->module)));
        size_t entry = protobuf_begin(text, MAPPINGS);
        protobuf_number(text, INTERNED_ID, mapping);
        protobuf_number(text, MAPPING_PATH, mapping);
        protobuf_end(text, entry);
    }
    uint64_t address = frames_get(&sequence->sampled->frames, frame).address;
    size_t entry = protobuf_begin(text, FRAMES);
    protobuf_number(text, INTERNED_ID, *out);
    protobuf_number(text, FRAME_FUNCTION, name);
    protobuf_number(text, FRAME_MAPPING, mapping);
    protobuf_number(text, FRAME_ADDRESS, address == PFL_NULL_U64 ? 0 : address);
    protobuf_end(text, entry);
    return NULL;
}

static pfl_error *intern_stack(struct sequence *sequence, uint32_t stack, uint32_t *out)
{
    const struct stacks_row *stacks = sequence->perfetto->exporting->stacks.at;
    struct pfl_buffer *text = sequence->perfetto->out;
    bool is_new;
    TRY(id_of(sequence, STACKS, stack, out, &is_new));
    if (!is_new)
        return NULL;
    size_t interned = protobuf_begin(text, PACKET_INTERNED);
    for (; stack != PFL_NONE; stack = stacks[stack].parent) {
        uint32_t frame;
        TRY(intern_frame(sequence, stacks[stack].frame, &frame));
        TRY(VEC_PUSH(&sequence->frames, frame));
    }
    size_t entry = protobuf_begin(text, STACKS);
    protobuf_number(text, INTERNED_ID, *out);
    while (sequence->frames.count)
        protobuf_number(text, STACK_FRAME, sequence->frames.at[--sequence->frames.count]);
    protobuf_end(text, entry);
    protobuf_end(text, interned);
    return NULL;
}

static pfl_error *put_sample(struct sequence *sequence, const struct samples_row *row)
{
    struct perfetto *perfetto = sequence->perfetto;
    uint32_t stack = 0, cpu = row->cpu <= UINT16_MAX ? row->cpu : 0;
    size_t packet = perfetto_packet(perfetto, row->time, NEEDS_STATE);
    if (row->stack != PFL_NONE)
        TRY(intern_stack(sequence, row->stack, &stack));
    size_t sample = protobuf_begin(perfetto->out, PACKET_SAMPLE);
    protobuf_number(perfetto->out, SAMPLE_CPU, cpu);
    protobuf_number(perfetto->out, SAMPLE_PID, sequence->tracks[row->track].pid);
    protobuf_number(perfetto->out, SAMPLE_TID, sequence->tracks[row->track].tid);
    if (stack)
        protobuf_number(perfetto->out, SAMPLE_STACK, stack);
    // From version 58 on, the viewer can add these up, and so they are not running totals.
    protobuf_number(perfetto->out, SAMPLE_COUNT, (uint64_t)row->weight);
    protobuf_end(perfetto->out, sample);
    protobuf_end(perfetto->out, packet);
    return pfl_output_pause(perfetto->exporting->output);
}

static int by_time(const void *left, const void *right)
{
    const struct samples_row *a = left, *b = right;
    return a->time != b->time     ? ORDER(a->time, b->time)
           : a->track != b->track ? ORDER(a->track, b->track)
                                  : ORDER(a->stack, b->stack);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

// What each sample will weigh; 0 if none weighs anything.
static int64_t choose_weight(const struct pfl_sampled *sampled, pfl_name event)
{
    int64_t divisor = 0, count = 0;
    __int128 total = 0;
    for (size_t track = 0; track < sampled->track_count; track++) {
        for (size_t i = 0; i < sampled->tracks[track].count; i++) {
            const struct samples_row *row = &sampled->tracks[track].at[i];
            if (row->event != event || row->weight <= 0)
                continue;
            divisor = row->weight == divisor ? divisor : common_divisor(row->weight, divisor);
            total += row->weight;
            count++;
        }
    }
    count = MAX(count, FEWEST_RESAMPLED);
    return !total || total / divisor <= (__int128)count * 2 ? divisor : (int64_t)(total / count);
}

// A sample is written each time that the thread's running total passes a multiple of `weight`. Those of one wait are
// spread over it.
static pfl_error *resample_track(struct sequence *sequence, uint32_t track, struct metrics_row metric, int64_t weight)
{
    struct pfl_source *source = sequence->perfetto->exporting->source;
    pfl_name event = pfl_dict_find(&source->names, metric.metric);
    bool in_ns = pfl_str_is(metric.unit, "ns");
    bool spans = in_ns && (metric.off_cpu || (source->is_profile && pfl_metric_kind(metric) != PFL_MEASURES_CPU));
    uint64_t owed = (uint64_t)weight / 2;
    int64_t next_without_time = -sequence->perfetto->shift;
    for (size_t i = 0; i < sequence->sampled->tracks[track].count; i++) {
        struct samples_row row = sequence->sampled->tracks[track].at[i], copy = row;
        if (row.event != event)
            continue;
        owed += (uint64_t)MAX(row.weight, 0);
        int64_t count = weight ? (int64_t)(owed / (uint64_t)weight) : 1;
        owed -= (uint64_t)count * (uint64_t)weight;
        for (int64_t n = 0; n < count; n++) {
            copy.weight = weight;
            if (row.time == PFL_NULL_I64) {
                copy.time = next_without_time;
                next_without_time += in_ns && weight ? weight : GAP_WITHOUT_TIMES;
            } else if (spans && n) {
                copy.time += MIN(row.weight / count, INT64_MAX / 2 - MIN(MAX(copy.time, 0), INT64_MAX / 2));
            }
            TRY(VEC_PUSH(&sequence->samples, copy));
        }
    }
    return NULL;
}

static pfl_error *describe(struct perfetto *perfetto, struct ids ids, uint32_t track, pfl_name name,
                           struct pfl_str event)
{
    const struct pfl_source *source = perfetto->exporting->source;
    SCOPED_BUFFER(text);
    pfl_put_str(&text, pfl_dict_str(&source->names, name));
    if (!name)
        pfl_put_track(&text, source, track);
    pfl_putf(&text, " [%.*s]", STR_ARGS(event));
    perfetto_describe(perfetto, (uint32_t)ids.pid, ids.tid, pfl_buffer_str(&text));
    return pfl_buffer_check(&text);
}

static pfl_error *identify(struct sequence *sequence, uint32_t number, struct pfl_str event)
{
    struct perfetto *perfetto = sequence->perfetto;
    const struct pfl_source *source = perfetto->exporting->source;
    struct tracks_row track = tracks_get(source->held.of[TABLE_tracks], number);
    struct ids *ids = &sequence->tracks[number];
    *ids = (struct ids){perfetto_thread_id(source, track.pid, number), perfetto_thread_id(source, track.tid, number)};
    if (sequence->is_first)
        return NULL;
    uint64_t real_pid = ids->pid;
    *ids = (struct ids){pfl_map_get(&sequence->processes, 0, real_pid), INT32_MAX - perfetto->made_up_ids++};
    if (ids->pid == PFL_NONE) {
        ids->pid = INT32_MAX - perfetto->made_up_ids++;
        TRY(pfl_map_put(&sequence->processes, 0, real_pid, ids->pid));
        TRY(describe(perfetto, (struct ids){ids->pid, PERFETTO_WHOLE_PROCESS}, number, track.process, event));
    }
    return describe(perfetto, *ids, number, track.name, event);
}

static pfl_error *put_event(struct sequence *sequence, struct metrics_row metric)
{
    struct perfetto *perfetto = sequence->perfetto;
    struct pfl_str name = metric.metric;
    int64_t weight = choose_weight(sequence->sampled, pfl_dict_find(&perfetto->exporting->source->names, name));
    TRY(ALLOCATE(sequence->tracks, sequence->sampled->track_count));
    for (uint32_t track = 0; track < sequence->sampled->track_count; track++) {
        size_t before = sequence->samples.count;
        TRY(resample_track(sequence, track, metric, weight));
        if (sequence->samples.count > before)
            TRY(identify(sequence, track, name));
    }
    if (!sequence->samples.count)
        return NULL;
    TRY(VEC_LONG_SORT(perfetto->exporting->job, &sequence->samples, by_time));
    perfetto->sequences++;
    size_t packet = perfetto_packet(perfetto, PFL_NULL_I64, STATE_CLEARED);
    size_t defaults = protobuf_begin(perfetto->out, PACKET_DEFAULTS),
           of_samples = protobuf_begin(perfetto->out, DEFAULTS_OF_SAMPLES);
    size_t timebase = protobuf_begin(perfetto->out, DEFAULTS_TIMEBASE);
    protobuf_text(perfetto->out, TIMEBASE_NAME, name);
    protobuf_end(perfetto->out, timebase);
    protobuf_end(perfetto->out, of_samples);
    protobuf_end(perfetto->out, defaults);
    protobuf_end(perfetto->out, packet);
    for (size_t i = 0; i < sequence->samples.count; i++)
        TRY(put_sample(sequence, &sequence->samples.at[i]));
    return NULL;
}

pfl_error *perfetto_put_samples(struct perfetto *perfetto, const struct pfl_sampled *sampled)
{
    const struct pfl_batch *metrics = perfetto->exporting->source->held.of[TABLE_metrics];
    uint32_t sequences = perfetto->sequences;
    for (size_t i = 0; i < metrics->rows; i++) {
        struct sequence sequence = {perfetto, sampled, .is_first = perfetto->sequences == sequences};
        struct metrics_row metric = metrics_get(metrics, i);
        pfl_error *error = pfl_str_is(metric.table, "samples") ? put_event(&sequence, metric) : NULL;
        pfl_map_free(&sequence.ids);
        free(sequence.frames.at);
        free(sequence.samples.at);
        free(sequence.tracks);
        pfl_map_free(&sequence.processes);
        TRY(error);
    }
    return NULL;
}
