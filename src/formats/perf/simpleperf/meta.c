// What a recording says of itself: the feature `meta`.
#include "formats/perf/recording.h"

static const struct pfl_loss_kind dropped_samples = {"dropped_samples", "simpleperf dropped a sample for lack of room",
                                                     "samples were dropped by simpleperf for lack of room",
                                                     "record with a larger --user-buffer-size, or at a lower rate (-f)",
                                                     false};
static const struct pfl_loss_kind shortened_copies = {
    "shortened_stacks", "simpleperf shortened a stack for lack of room, so its outer callers may be missing",
    "stacks were shortened by simpleperf for lack of room, so their outer callers may be missing",
    "record with a larger --user-buffer-size, or at a lower rate (-f)", true};

static struct pfl_str take_until(struct pfl_str *text, char separator)
{
    const char *end = text->size ? memchr(text->at, separator, text->size) : NULL;
    struct pfl_str part = {text->at, end ? (size_t)(end - text->at) : text->size};
    *text = (struct pfl_str){text->at + part.size + (end != NULL), text->size - part.size - (end != NULL)};
    return part;
}

static uint64_t number_in(struct pfl_str text)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.size && text.at[i] >= '0' && text.at[i] <= '9'; i++)
        value = value * 10 + (uint64_t)(text.at[i] - '0');
    return value;
}

static pfl_error *name_events(struct perf_recording *recording, uint64_t type, uint64_t config, struct pfl_str name)
{
    for (size_t i = 0; i < recording->events.list.count; i++) {
        struct perf_event *event = &recording->events.list.at[i];
        if (event->type == type && event->config == config && !event->stem)
            TRY(pfl_intern(&recording->source->names, name, &event->stem));
    }
    return NULL;
}

static pfl_error *take_event_types(struct perf_recording *recording, struct pfl_str lines)
{
    while (lines.size) {
        struct pfl_str line = take_until(&lines, '\n'), name = take_until(&line, ',');
        uint64_t type = number_in(take_until(&line, ','));
        TRY(name_events(recording, type, number_in(line), name));
    }
    return NULL;
}

static pfl_error *take_statistics(struct pfl_losses *losses, struct pfl_str pairs)
{
    while (pairs.size) {
        struct pfl_str pair = take_until(&pairs, ','), key = take_until(&pair, '=');
        int64_t count = (int64_t)(number_in(pair) & INT32_MAX);
        if (pfl_str_is(key, "userspace_lost_samples"))
            TRY(pfl_lose(losses, &dropped_samples, count, "%s", ""));
        if (pfl_str_is(key, "userspace_truncated_stack_samples") || pfl_str_is(key, "userspace_cut_stack_samples"))
            TRY(pfl_lose(losses, &shortened_copies, count, "%s", ""));
    }
    return NULL;
}

static void find_switch_event(struct perf_recording *recording)
{
    struct simpleperf_off_cpu *off_cpu = &recording->simpleperf.off_cpu;
    for (uint32_t i = 1; i < recording->events.list.count; i++) {
        if (pfl_str_is(pfl_dict_str(&recording->source->names, recording->events.list.at[i].stem),
                       "sched:sched_switch")) {
            off_cpu->traced = true;
            off_cpu->event = i;
        }
    }
}

pfl_error *simpleperf_take_meta(struct perf_recording *recording, struct cursor *in)
{
    struct pfl_source *source = recording->source;
    while (cursor_left(in) && !in->overrun) {
        struct pfl_str key = take_string(in), value = take_string(in);
        if (pfl_str_is(key, "event_type_info")) {
            TRY(take_event_types(recording, value));
            continue;
        }
        if (pfl_str_is(key, "simpleperf_version") && value.size)
            TRY(pfl_intern(&source->names, value, &source->version));
        if (pfl_str_is(key, "record_stat"))
            TRY(take_statistics(&source->losses, value));
        if (pfl_str_is(key, "clockid") && pfl_str_is(value, "realtime"))
            source->origin_unix_ns = 0;
        TRY(pfl_source_note(source, key.at, value));
    }
    if (pfl_str_is(pfl_source_noted(source, "trace_offcpu"), "true"))
        find_switch_event(recording);
    return NULL;
}
