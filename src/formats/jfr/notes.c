// The events that describe a recording.
#include "base/duration.h"
#include "formats/jfr/recording.h"

static const struct pfl_loss_kind lost_samples = {"lost_samples", "a sample was lost", "samples were lost",
                                                  "record with a longer period for jdk.CPUTimeSample", false};
static const struct pfl_loss_kind lost_events = {
    "lost_events", "the JVM dropped a byte of events", "bytes of events were dropped by the JVM",
    "record fewer events, or with a larger -XX:FlightRecorderOptions:memorysize", false};

// Valid until the next use of the recording's text.
static const char *text_of(struct jfr_recording *recording, const struct jfr_chunk *chunk,
                           const struct jfr_record *event, unsigned slot)
{
    recording->text.size = 0;
    jfr_put_text(chunk, event, slot, &recording->text);
    return pfl_buffer_cstr(&recording->text);
}

static pfl_error *take_profiler_setting(struct jfr_recording *recording, const struct jfr_chunk *chunk,
                                        const struct jfr_record *event, struct pfl_str name)
{
    struct jfr_profiler_settings *settings = &recording->profiler;
    const char *value = text_of(recording, chunk, event, SETTING_VALUE);
    if (pfl_str_is(name, "version")) // It comes first, also where another recording was appended.
        *settings = (struct jfr_profiler_settings){0};
    if (pfl_str_is(name, "interval"))
        settings->interval = strtoll(value, NULL, 10);
    if (pfl_str_is(name, "wall")) {
        settings->wall_interval = strtoll(value, NULL, 10);
        settings->has_wall = true;
    }
    if (!pfl_str_is(name, "event"))
        return NULL;
    settings->are_known = true;
    return pfl_intern(&recording->loaded->source->names, pfl_cstr(*value ? value : "cpu"), &settings->event);
}

static pfl_error *take_setting(struct jfr_recording *recording, const struct jfr_chunk *chunk, uint32_t offset,
                               const struct jfr_record *event)
{
    const struct jfr_type *type = jfr_type_of(&chunk->types, event->values.of[SETTING_TYPE]);
    if (!type || (type->role != JFR_EXECUTION && type->role != JFR_NATIVE && type->role != JFR_RECORDING))
        return NULL;
    SCOPED_BUFFER(name);
    jfr_put_text(chunk, event, SETTING_NAME, &name);
    TRY(pfl_buffer_check(&name));
    if (chunk->types.of_async_profiler)
        return take_profiler_setting(recording, chunk, event, pfl_buffer_str(&name));
    if (type->role == JFR_RECORDING || !pfl_str_is(pfl_buffer_str(&name), "period"))
        return NULL;
    struct jfr_period change = {0};
    TRY(jfr_time_of(recording, chunk, offset, event->values.of[SETTING_TIME], &change.time));
    // "everyChunk" is no period. It is what the setting falls back to when the event is switched off.
    pfl_error_free(pfl_parse_duration("period", text_of(recording, chunk, event, SETTING_VALUE), &change.period));
    jfr_periods *periods = type->role == JFR_EXECUTION ? &recording->execution_periods : &recording->native_periods;
    return change.period > 0 ? VEC_PUSH(periods, change) : NULL;
}

static pfl_error *take_jvm(struct jfr_recording *recording, const struct jfr_chunk *chunk,
                           const struct jfr_record *event)
{
    struct pfl_source *source = recording->loaded->source;
    int64_t pid = (int64_t)event->values.of[JVM_PID];
    recording->pid = pid > 0 ? pid : PFL_NULL_I64;
    const char *command = text_of(recording, chunk, event, JVM_COMMAND);
    size_t size = strcspn(command, " ");
    const char *slash = memrchr(command, '/', size), *program = slash ? slash + 1 : command;
    if (size)
        TRY(pfl_intern(&source->names, (struct pfl_str){program, size - (size_t)(program - command)},
                       &recording->process));
    if (source->version)
        return NULL;
    TRY(pfl_source_note(source, "command", pfl_cstr(command)));
    TRY(pfl_source_note(source, "jvm", pfl_cstr(text_of(recording, chunk, event, JVM_NAME))));
    TRY(pfl_source_note(source, "jvm_options", pfl_cstr(text_of(recording, chunk, event, JVM_OPTIONS))));
    // HotSpot's is "OpenJDK 64-Bit Server VM (17.0.15+6) for linux-amd64 JRE (17.0.15+6), built on ...".
    const char *version = text_of(recording, chunk, event, JVM_VERSION), *open = strchr(version, '(');
    version = open ? open + 1 : version;
    return pfl_intern(&source->names, (struct pfl_str){version, strcspn(version, ")")}, &source->version);
}

static int by_time(const void *left, const void *right)
{
    const struct jfr_period *a = left, *b = right;
    return a->time != b->time ? ORDER(a->time, b->time) : ORDER(a->period, b->period);
}

int64_t jfr_period_at(const jfr_periods *periods, int64_t time)
{
    size_t later = FIRST_WITHOUT(i, 0, periods->count, periods->at[i].time <= time);
    return periods->count ? periods->at[later ? later - 1 : 0].period : 0;
}

// A chunk's own settings replace those before it. Without any, the last period still holds.
static void settle(jfr_periods *periods, size_t earlier)
{
    size_t dropped = periods->count > earlier ? earlier : earlier - (earlier > 0);
    periods->count -= dropped;
    if (dropped)
        memmove(periods->at, periods->at + dropped, periods->count * sizeof *periods->at);
    VEC_SORT(periods, by_time);
}

pfl_error *jfr_add_notes(struct jfr_recording *recording, const struct jfr_chunk *chunk)
{
    size_t executions = recording->execution_periods.count, natives = recording->native_periods.count;
    for (size_t i = 0; i < chunk->notes.count; i++) {
        struct jfr_record event = jfr_event_at(chunk, chunk->notes.at[i]);
        enum jfr_role role = event.type->role;
        if (role == JFR_SETTING)
            TRY(take_setting(recording, chunk, chunk->notes.at[i], &event));
        else if (role == JFR_JVM)
            TRY(take_jvm(recording, chunk, &event));
        else if (role == JFR_THREAD_START)
            TRY(pfl_map_put(&recording->allocations.new_threads, 0, event.values.of[STARTED_THREAD], 0));
        else
            TRY(pfl_lose(&recording->loaded->source->losses, role == JFR_LOST_SAMPLES ? &lost_samples : &lost_events,
                         (int32_t)event.values.of[LOST_COUNT], "%s", ""));
    }
    settle(&recording->execution_periods, executions);
    settle(&recording->native_periods, natives);
    return pfl_buffer_check(&recording->text);
}
