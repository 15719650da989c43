// Tracks, with their slices, counters and messages. All sources share one time line.
#include "export/perfetto.h"

#include "engine/clocks.h"
#include "engine/study.h"
#include "export/nesting.h"
#include "export/perfetto_details.h"
#include "subjects/mpi/tables.h"
#include "table/schemas/chrome.h"

// The numbers of fields.
enum { PACKET_CLOCKS = 6, PACKET_EVENT = 11, PACKET_TRACK = 60, INTERNED_CATEGORIES = 1, INTERNED_NAMES = 2 };
enum { CLOCKS_CLOCK = 1, CLOCK_ID = 1, CLOCK_TIME = 2, REALTIME = 1, BOOTTIME = 6 };
enum {
    TRACK_UUID = 1,
    TRACK_NAME,
    TRACK_PROCESS,
    TRACK_THREAD,
    TRACK_PARENT,
    TRACK_COUNTER = 8,
    TRACK_ORDERING = 11,
    TRACK_PLACE
};
enum { EXPLICIT_ORDER = 3, PID = 1, TID = 2, THREAD_NAME = 5, PROCESS_NAME = 6, COUNTER_UNIT = 6 };
enum event_type { SLICE_BEGIN = 1, SLICE_END, INSTANT, COUNTER };

#define TIMED_TABLES &TABLE_samples, &TABLE_slices, &TABLE_counters

static const struct pfl_loss_kind nothing = {
    "no_samples", "there are no events to export", NULL,
    "widen the filter, if there is one; `perfloom info` shows what the recording has", false};

struct track {
    uint64_t uuid; /**< 0 until it is described. */
    pfl_slice_list slices;
    VEC(struct counters_row) counters;
    VEC(struct markers_row) instants;
};

struct writing {
    struct perfetto perfetto;
    struct pfl_clocks clocks;
    uint64_t flows;
    struct pfl_map described; /**< (pid, tid or PERFETTO_WHOLE_PROCESS) to its uuid. */
};

struct source {
    struct writing *writing;
    struct pfl_sampled sampled;
    struct track *tracks;
    uint32_t current; /**< The track whose slices are being written. */
    uint64_t group;
    struct pfl_map ids;      /**< (field of the interned data, name) to its id. */
    struct pfl_map children; /**< (track, subtrack or PFL_MOST_SUBTRACKS + a counter's name) to its uuid. */
    atomic_bool has_messages;
    struct perfetto_flows flows;
};

static size_t begin_track(struct perfetto *perfetto, size_t *packet)
{
    *packet = perfetto_packet(perfetto, PFL_NULL_I64, NEEDS_STATE);
    size_t track = protobuf_begin(perfetto->out, PACKET_TRACK);
    protobuf_number(perfetto->out, TRACK_UUID, ++perfetto->tracks);
    return track;
}

void perfetto_describe(struct perfetto *perfetto, uint32_t pid, uint64_t tid, struct pfl_str name)
{
    bool as_process = tid == PERFETTO_WHOLE_PROCESS;
    size_t packet, track = begin_track(perfetto, &packet);
    size_t thread = protobuf_begin(perfetto->out, as_process ? TRACK_PROCESS : TRACK_THREAD);
    protobuf_number(perfetto->out, PID, pid);
    if (!as_process)
        protobuf_number(perfetto->out, TID, tid);
    protobuf_text(perfetto->out, as_process ? PROCESS_NAME : THREAD_NAME, name);
    protobuf_end(perfetto->out, thread);
    protobuf_end(perfetto->out, track);
    protobuf_end(perfetto->out, packet);
}

// Perfetto takes a second descriptor with the same ids for a new process or thread, and forgets the names so far.
static pfl_error *describe_once(struct writing *writing, uint32_t pid, uint64_t tid, struct pfl_str name)
{
    if (pfl_map_get(&writing->described, pid, tid) != PFL_NONE)
        return NULL;
    perfetto_describe(&writing->perfetto, pid, tid, name);
    return pfl_map_put(&writing->described, pid, tid, writing->perfetto.tracks);
}

// `unit` has no address unless it is a counter's track.
static uint64_t put_plain_track(struct perfetto *perfetto, uint64_t parent, uint32_t place, struct pfl_str name,
                                struct pfl_str unit)
{
    size_t packet, track = begin_track(perfetto, &packet);
    protobuf_text(perfetto->out, TRACK_NAME, name);
    if (parent)
        protobuf_number(perfetto->out, TRACK_PARENT, parent);
    protobuf_number(perfetto->out, parent ? TRACK_PLACE : TRACK_ORDERING, parent ? place : EXPLICIT_ORDER);
    if (unit.at) {
        size_t counter = protobuf_begin(perfetto->out, TRACK_COUNTER);
        protobuf_text(perfetto->out, COUNTER_UNIT, unit);
        protobuf_end(perfetto->out, counter);
    }
    protobuf_end(perfetto->out, track);
    protobuf_end(perfetto->out, packet);
    return perfetto->tracks;
}

// What the system knows as a thread, or has samples, is one to Perfetto too. Other tracks stand under their source.
// A thread that another track has described already gets a child track, so that their slices need not nest.
static pfl_error *uuid_of(struct source *source, uint32_t number, uint64_t *out)
{
    struct writing *writing = source->writing;
    struct perfetto *perfetto = &writing->perfetto;
    const struct pfl_source *from = perfetto->exporting->source;
    struct track *track = &source->tracks[number];
    *out = track->uuid;
    if (track->uuid)
        return NULL;
    struct tracks_row row = tracks_get(from->held.of[TABLE_tracks], number);
    SCOPED_BUFFER(text);
    pfl_put_track(&text, from, number);
    struct pfl_str name = pfl_buffer_str(&text), no_unit = {0};
    if (row.tid == PFL_NULL_I64 && !source->sampled.tracks[number].count) {
        if (!source->group)
            source->group = put_plain_track(perfetto, 0, 0, pfl_cstr(from->input.path), no_unit);
        *out = track->uuid = put_plain_track(perfetto, source->group, number, name, no_unit);
        return NULL;
    }
    uint32_t pid = (uint32_t)perfetto_thread_id(from, row.pid, number);
    uint64_t tid = perfetto_thread_id(from, row.tid, number), earlier = pfl_map_get(&writing->described, pid, tid);
    TRY(describe_once(writing, pid, PERFETTO_WHOLE_PROCESS,
                      row.process ? pfl_dict_str(&from->names, row.process) : name));
    TRY(describe_once(writing, pid, tid, row.name ? pfl_dict_str(&from->names, row.name) : name));
    *out = track->uuid = earlier == PFL_NONE ? perfetto->tracks : put_plain_track(perfetto, earlier, 0, name, no_unit);
    return NULL;
}

static pfl_error *child_of(struct source *source, unsigned subtrack, pfl_name counter, uint64_t *out)
{
    struct perfetto *perfetto = &source->writing->perfetto;
    const struct pfl_source *from = perfetto->exporting->source;
    uint64_t parent, key = counter ? PFL_MOST_SUBTRACKS + (uint64_t)counter : subtrack;
    TRY(uuid_of(source, source->current, &parent));
    *out = key ? pfl_map_get(&source->children, source->current, key) : parent;
    if (*out != PFL_NONE)
        return NULL;
    struct pfl_str unit = counter ? pfl_source_metric(from, counter).unit : (struct pfl_str){0};
    *out = put_plain_track(perfetto, parent, subtrack,
                           counter ? pfl_dict_str(&from->names, counter) : pfl_cstr("overlapping"),
                           counter && !unit.at ? pfl_cstr("") : unit);
    return pfl_map_put(&source->children, source->current, key, *out);
}

static pfl_error *intern(struct source *source, unsigned field, pfl_name name, uint32_t *out)
{
    struct perfetto *perfetto = &source->writing->perfetto;
    *out = name ? pfl_map_get(&source->ids, field, name) : 0;
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)source->ids.count + 1;
    size_t packet = perfetto_packet(perfetto, PFL_NULL_I64, NEEDS_STATE),
           interned = protobuf_begin(perfetto->out, PACKET_INTERNED);
    perfetto_intern(perfetto->out, field, *out, pfl_dict_str(&perfetto->exporting->source->names, name));
    protobuf_end(perfetto->out, interned);
    protobuf_end(perfetto->out, packet);
    return pfl_map_put(&source->ids, field, name, *out);
}

struct event {
    enum event_type type;
    uint64_t track;
    int64_t time;
    pfl_name name, category;
    double value;
    unsigned flow_field;
    const struct deliveries_row *message;
    const struct pfl_slice *slice; /**< The one that it begins. */
};

static void put_note(struct pfl_buffer *out, const char *name, int64_t value)
{
    size_t note = protobuf_begin(out, EVENT_NOTE);
    protobuf_text(out, NOTE_NAME, pfl_cstr(name));
    protobuf_number(out, NOTE_NUMBER, (uint64_t)value);
    protobuf_end(out, note);
}

static pfl_error *put_event(struct source *source, struct event event)
{
    struct perfetto *perfetto = &source->writing->perfetto;
    struct pfl_buffer *out = perfetto->out;
    uint32_t name, category;
    TRY(intern(source, INTERNED_NAMES, event.name, &name));
    TRY(intern(source, INTERNED_CATEGORIES, event.category, &category));
    size_t packet = perfetto_packet(perfetto, event.time, NEEDS_STATE), body = protobuf_begin(out, PACKET_EVENT);
    protobuf_number(out, EVENT_TYPE, event.type);
    protobuf_number(out, EVENT_TRACK, event.track);
    if (name)
        protobuf_number(out, EVENT_NAME, name);
    if (category)
        protobuf_number(out, EVENT_CATEGORY, category);
    if (event.type == COUNTER)
        protobuf_fixed(out, EVENT_VALUE, &event.value);
    if (event.slice) {
        perfetto_put_flows(out, &source->flows, source->current, event.slice);
        perfetto_put_args(out, pfl_dict_str(&perfetto->exporting->source->names, event.slice->args));
    }
    if (event.message) {
        protobuf_fixed(out, event.flow_field, &source->writing->flows);
        put_note(out, "tag", event.message->tag);
        if (event.message->bytes != PFL_NULL_I64)
            put_note(out, "bytes", event.message->bytes);
    }
    protobuf_end(out, body);
    protobuf_end(out, packet);
    return pfl_output_pause(perfetto->exporting->output);
}

static pfl_error *put_slice(void *context, unsigned subtrack, const struct pfl_slice *slice, bool begins)
{
    uint64_t track;
    TRY(child_of(context, subtrack, 0, &track));
    return put_event(
        context, begins ? (struct event){SLICE_BEGIN, track, slice->start, slice->name, slice->category, .slice = slice}
                        : (struct event){SLICE_END, track, slice->end});
}

static pfl_error *put_track(struct source *source, uint32_t number)
{
    struct track *track = &source->tracks[source->current = number];
    struct pfl_exporting *exporting = source->writing->perfetto.exporting;
    if (source->sampled.tracks[number].count)
        TRY(uuid_of(source, number, &track->uuid));
    TRY(pfl_nest_slices(exporting->job, &track->slices, put_slice, source, &exporting->losses));
    for (const struct counters_row *row = track->counters.at;
         track->counters.count && row < track->counters.at + track->counters.count; row++) {
        struct event event = {COUNTER, .time = row->time, .value = row->value};
        TRY(child_of(source, 0, row->name, &event.track));
        TRY(put_event(source, event));
    }
    for (size_t i = 0; i < track->instants.count; i++) {
        struct event event = {INSTANT, .time = track->instants.at[i].time, .name = track->instants.at[i].name};
        TRY(uuid_of(source, number, &event.track));
        TRY(put_event(source, event));
    }
    return pfl_job_check(exporting->job);
}

// A flow must lead forwards, so the ends of a message whose clocks disagree are drawn at the same time.
static pfl_error *put_messages(struct source *source)
{
    struct pfl_exporting *exporting = source->writing->perfetto.exporting;
    if (exporting->opened->filter.names) // Its arrows would point at calls that are not there.
        return NULL;
    struct pfl_questions questions = {.tables = PFL_TABLE_BITS(&TABLE_deliveries)};
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    SCOPED(pfl_answers_free) struct pfl_answers answers = {0};
    TRY(pfl_study_sources(exporting->trace, exporting->job, &questions, exporting->source->number, 1, false, &combining,
                          &answers));
    pfl_name send, receive, category;
    TRY(pfl_intern(&exporting->source->names, pfl_cstr("send"), &send));
    TRY(pfl_intern(&exporting->source->names, pfl_cstr("receive"), &receive));
    TRY(pfl_intern(&exporting->source->names, pfl_cstr("message"), &category));
    for (size_t i = 0; i < answers.sources[0].of[TABLE_deliveries]->rows; i++) {
        struct deliveries_row row = deliveries_get(answers.sources[0].of[TABLE_deliveries], i);
        uint64_t sender, receiver;
        TRY(uuid_of(source, row.sender, &sender));
        TRY(uuid_of(source, row.receiver, &receiver));
        source->writing->flows++;
        TRY(put_event(source, (struct event){INSTANT, sender, row.sent, send, category, 0, EVENT_FLOW, &row}));
        TRY(put_event(source, (struct event){INSTANT, receiver, MAX(row.received, row.sent), receive, category, 0,
                                             EVENT_FLOW_END, &row}));
    }
    return NULL;
}

static pfl_error *take(void *context, const struct pfl_batch *batch)
{
    struct source *source = context;
    pfl_table table = batch->schema->table;
    for (size_t i = 0; table == TABLE_slices && i < batch->rows; i++)
        TRY(VEC_PUSH(&source->tracks[slices_of(batch).track[i]].slices, pfl_slice_of(batch, i)));
    for (size_t i = 0; table == TABLE_counters && i < batch->rows; i++)
        TRY(VEC_PUSH(&source->tracks[counters_of(batch).track[i]].counters, counters_get(batch, i)));
    for (size_t i = 0; table == TABLE_markers && i < batch->rows; i++)
        TRY(VEC_PUSH(&source->tracks[markers_of(batch).track[i]].instants, markers_get(batch, i)));
    if (table == TABLE_flows)
        return perfetto_take_flows(&source->flows, batch, &source->writing->flows);
    if (table == TABLE_messages)
        source->has_messages = true;
    return pfl_sampled_take(&source->sampled, batch);
}

static pfl_error *put_source(struct source *source, struct pfl_exporting *exporting)
{
    struct perfetto *perfetto = &source->writing->perfetto;
    perfetto->exporting = exporting;
    perfetto->shift = source->writing->clocks.of[exporting->source->number].shift;
    TRY(pfl_sampled_init(&source->sampled, exporting));
    TRY(ALLOCATE(source->tracks, source->sampled.track_count));
    struct pfl_request request = {0};
    request.columns[TABLE_slices] = PFL_NESTING_COLUMNS | PFL_BIT(slices_args);
    request.columns[TABLE_flows] = exporting->trace->names.patterns.count ? 0 : PFL_ALL_COLUMNS; // Those cut slices up.
    // The markers of a sampled recording are its context switches.
    request.columns[TABLE_markers] = pfl_tables_have(exporting->source->fills, TABLE_samples) ? 0 : PFL_ALL_COLUMNS;
    request.columns[TABLE_counters] = PFL_ALL_COLUMNS;
    request.columns[TABLE_messages] = PFL_BIT(messages_time);
    TRY(pfl_export_scan(exporting, request, take, source));
    TRY(perfetto_index_flows(&source->flows, exporting->job, &exporting->losses));
    perfetto->sequences++;
    protobuf_end(perfetto->out, perfetto_packet(perfetto, PFL_NULL_I64, STATE_CLEARED));
    bool is_empty = !source->has_messages;
    for (uint32_t track = 0; track < source->sampled.track_count; track++) {
        TRY(put_track(source, track));
        is_empty &= !source->tracks[track].uuid;
    }
    if (is_empty)
        TRY(pfl_lose(&exporting->losses, &nothing, 1, "%s", ""));
    if (source->has_messages)
        TRY(put_messages(source));
    return perfetto_put_samples(perfetto, &source->sampled);
}

static pfl_error *write_source(struct pfl_exporting *exporting)
{
    struct source source = {.writing = exporting->shared};
    pfl_error *error = put_source(&source, exporting);
    for (size_t i = 0; source.tracks && i < source.sampled.track_count; i++) {
        free(source.tracks[i].slices.at);
        free(source.tracks[i].counters.at);
        free(source.tracks[i].instants.at);
    }
    free(source.tracks);
    free(source.flows.ends.at);
    pfl_sampled_free(&source.sampled);
    pfl_map_free(&source.ids);
    pfl_map_free(&source.children);
    return error;
}

// Times are on Perfetto's default clock, whose zero this ties to the time of day.
static void put_origin(struct perfetto *perfetto, int64_t origin_unix_ns)
{
    size_t packet = protobuf_begin(perfetto->out, TRACE_PACKET), clocks = protobuf_begin(perfetto->out, PACKET_CLOCKS);
    for (int real = 0; real < 2; real++) {
        size_t clock = protobuf_begin(perfetto->out, CLOCKS_CLOCK);
        protobuf_number(perfetto->out, CLOCK_ID, real ? REALTIME : BOOTTIME);
        protobuf_number(perfetto->out, CLOCK_TIME, real ? (uint64_t)origin_unix_ns : 0);
        protobuf_end(perfetto->out, clock);
    }
    protobuf_end(perfetto->out, clocks);
    protobuf_end(perfetto->out, packet);
}

static pfl_error *write_all(pfl_trace *trace, const struct pfl_export_options *options, struct pfl_output *output)
{
    struct writing writing = {.perfetto.out = &output->text};
    pfl_error *error = pfl_align_clocks(trace, output->job, PFL_LIST(TIMED_TABLES), &writing.clocks);
    if (!error) {
        pfl_clocks_warn(trace, output->job, &writing.clocks);
        if (writing.clocks.origin_unix_ns >= 0)
            put_origin(&writing.perfetto, writing.clocks.origin_unix_ns);
        error = pfl_export_each(trace, &pfl_perfetto_exporter,
                                (struct pfl_exporting){.options = options, .output = output, .shared = &writing});
    }
    pfl_clocks_free(&writing.clocks);
    pfl_map_free(&writing.described);
    return error;
}

const struct pfl_exporter pfl_perfetto_exporter = {
    .name = "perfetto",
    .about = "slices, counters, messages and samples, for ui.perfetto.dev",
    .needs = PFL_LIST(TIMED_TABLES),
    .write = write_source,
    .write_all = write_all,
};
