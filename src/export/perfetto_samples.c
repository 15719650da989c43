// Samples as Perfetto's own profiler writes them. A call stack is interned by the first packet that has it.
#include "base/long_work.h"
#include "export/perfetto.h"

// The numbers of fields.
enum { PACKET_DEFAULTS = 59, PACKET_SAMPLE = 66, DEFAULTS_OF_SAMPLES = 12, DEFAULTS_TIMEBASE = 1, TIMEBASE_NAME = 10 };
enum { SAMPLE_CPU = 1, SAMPLE_PID, SAMPLE_TID, SAMPLE_STACK, SAMPLE_COUNT = 6 };
enum { FUNCTION_NAMES = 5, FRAMES, STACKS, MAPPING_PATHS = 17, MAPPINGS = 19 };
enum { FRAME_FUNCTION = 2, FRAME_MAPPING, FRAME_ADDRESS, STACK_FRAME = 2, MAPPING_PATH = 7 };

struct sequence {
    struct perfetto *perfetto;
    const struct pfl_sampled *sampled;
    struct pfl_map ids; /**< (field of the interned data, our number) to its id. */
    VEC(uint32_t) frames;
    VEC(struct samples_row) samples;
    VEC(uint64_t) counts; /**< The running total of each CPU's weights. */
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
    const struct pfl_source *source = perfetto->exporting->source;
    struct tracks_row track = tracks_get(&source->held.of[TABLE_tracks], row->track);
    uint32_t stack = 0, cpu = row->cpu <= UINT16_MAX ? row->cpu : 0;
    TRY(VEC_EXTEND(&sequence->counts, (size_t)cpu + 1, 0));
    sequence->counts.at[cpu] += (uint64_t)MAX(row->weight, 0);
    size_t packet = perfetto_packet(perfetto, row->time, NEEDS_STATE);
    if (row->stack != PFL_NONE)
        TRY(intern_stack(sequence, row->stack, &stack));
    size_t sample = protobuf_begin(perfetto->out, PACKET_SAMPLE);
    protobuf_number(perfetto->out, SAMPLE_CPU, cpu);
    protobuf_number(perfetto->out, SAMPLE_PID, perfetto_thread_id(source, track.pid, row->track));
    protobuf_number(perfetto->out, SAMPLE_TID, perfetto_thread_id(source, track.tid, row->track));
    if (stack)
        protobuf_number(perfetto->out, SAMPLE_STACK, stack);
    protobuf_number(perfetto->out, SAMPLE_COUNT, sequence->counts.at[cpu]);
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

static pfl_error *put_event(struct sequence *sequence, struct pfl_str name)
{
    enum { GAP_WITHOUT_TIMES = 1000000 };
    struct perfetto *perfetto = sequence->perfetto;
    pfl_name event = pfl_dict_find(&perfetto->exporting->source->names, name);
    for (size_t track = 0; track < sequence->sampled->track_count; track++) {
        for (size_t i = 0; i < sequence->sampled->tracks[track].count; i++) {
            struct samples_row row = sequence->sampled->tracks[track].at[i];
            row.time = row.time == PFL_NULL_I64 ? (int64_t)i * GAP_WITHOUT_TIMES - perfetto->shift : row.time;
            if (row.event == event)
                TRY(VEC_PUSH(&sequence->samples, row));
        }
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
    const struct pfl_batch *metrics = &perfetto->exporting->source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++) {
        struct sequence sequence = {perfetto, sampled};
        struct metrics_row metric = metrics_get(metrics, i);
        pfl_error *error = pfl_str_is(metric.table, "samples") ? put_event(&sequence, metric.metric) : NULL;
        pfl_map_free(&sequence.ids);
        free(sequence.frames.at);
        free(sequence.samples.at);
        free(sequence.counts.at);
        TRY(error);
    }
    return NULL;
}
