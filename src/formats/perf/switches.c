// Tells which events are about waiting, and leaves the marks of their samples and of switch records.
#include "formats/perf/switches.h"

#include "formats/perf/tracepoints.h"

/** In a tracepoint's `common_flags`: a hard or soft interrupt ran, which only borrowed the thread. */
enum { IN_INTERRUPT = 0x08 | 0x10 };
/** In `prev_state`. Kernels put a flag for preemption somewhere above these. */
enum { SLEEPING_STATES = 0xff };

void perf_switches_free(struct perf_switches *switches)
{
    free(switches->marks.at);
    free(switches->spans.at);
}

static bool is_named(const struct perf_recording *recording, const struct perf_event *event, const char *wanted)
{
    const char *name = pfl_dict_cstr(&recording->source->names, event->stem ? event->stem : event->name);
    return pfl_str_starts(pfl_cstr(name), wanted) && strchr("/:", name[strlen(wanted)]);
}

static enum perf_wait_role role_of(const struct perf_recording *recording, const struct perf_event *event)
{
    if (is_named(recording, event, "offcpu-time"))
        return WAIT_MEASURED;
    if (!recording->ordered_by_time || !(event->sample_type & SAMPLE_TID) || !(event->sample_type & SAMPLE_TIME))
        return WAIT_NONE;
    if (is_named(recording, event, "sched:sched_waking") || is_named(recording, event, "sched:sched_wakeup"))
        return WAIT_WAKING;
    if (!perf_event_counts_switches(event) && !is_named(recording, event, "sched:sched_switch"))
        return WAIT_NONE;
    if (!perf_event_has(event, FLAG_FREQUENCY) && event->period == 1)
        return WAIT_EVERY_SWITCH;
    return recording->switches.expects_records ? WAIT_SOME_SWITCHES : WAIT_NONE;
}

// A sample with counters stands for several events, so none of them gets a role. A role never changes, since the
// samples are counted by it.
void perf_find_wait_roles(struct perf_recording *recording)
{
    struct perf_switches *switches = &recording->switches;
    struct perf_event *events = recording->events.list.at;
    size_t first = switches->events_seen, count = switches->events_seen = recording->events.list.count;
    bool excluded = first || recording->simpleperf.is_recorder;
    for (size_t i = 0; i < count && !first; i++) {
        excluded |= (events[i].sample_type & SAMPLE_READ) != 0;
        switches->expects_records |= perf_event_has(&events[i], FLAG_SWITCH_RECORDS);
    }
    for (size_t i = 0; i < count && !excluded; i++) {
        events[i].wait_role = role_of(recording, &events[i]);
        switches->follows_samples |= events[i].wait_role != WAIT_NONE;
    }
}

// Thread 0 is each idle CPU.
static pfl_error *add_mark(struct perf_switches *switches, struct perf_mark mark)
{
    return mark.thread && mark.thread != PFL_NONE && mark.time > 0 ? VEC_PUSH(&switches->marks, mark) : NULL;
}

static pfl_error *mark_stack(struct perf_recording *recording, const struct perf_sample *sample)
{
    struct perf_switches *switches = &recording->switches;
    const struct perf_events *events = &recording->events;
    if (switches->sample_count == PFL_NONE)
        return pfl_no_memory();
    int64_t time = (int64_t)sample->time;
    uint64_t state, next;
    bool preempted = perf_read_field(events, sample, FIELD_PREV_STATE, &state) && !(state & SLEEPING_STATES);
    TRY(add_mark(switches, (struct perf_mark){time, sample->tid, switches->sample_count++, MARK_STACK, preempted,
                                              events->list.at[sample->event].wait_role == WAIT_SOME_SWITCHES}));
    if (switches->expects_records || !perf_read_field(events, sample, FIELD_NEXT_PID, &next))
        return NULL;
    return add_mark(switches, (struct perf_mark){time, (uint32_t)next, PFL_NONE, MARK_IN});
}

pfl_error *perf_mark_sample(struct perf_recording *recording, const struct perf_sample *sample)
{
    struct perf_switches *switches = &recording->switches;
    const struct perf_events *events = &recording->events;
    const struct perf_event *event = &events->list.at[sample->event];
    int64_t time = (int64_t)sample->time;
    if (perf_event_samples_switches(event))
        return mark_stack(recording, sample);
    uint64_t woken, flags;
    if (event->wait_role == WAIT_WAKING && perf_read_field(events, sample, FIELD_PID, &woken) &&
        perf_read_field(events, sample, FIELD_FLAGS, &flags)) {
        uint32_t waker = (flags & IN_INTERRUPT) || !sample->tid ? PFL_NONE : sample->tid;
        TRY(add_mark(switches, (struct perf_mark){time, (uint32_t)woken, waker, MARK_WOKEN}));
    }
    if (switches->expects_records || event->wait_role == WAIT_MEASURED)
        return NULL;
    return add_mark(switches, (struct perf_mark){time, sample->tid, PFL_NONE, MARK_RUNS});
}

pfl_error *perf_mark_switch(struct perf_switches *switches, uint16_t misc, uint32_t tid, uint64_t time)
{
    switches->has_records = true;
    return add_mark(switches, (struct perf_mark){time <= INT64_MAX ? (int64_t)time : 0, tid, PFL_NONE,
                                                 misc & MISC_SWITCH_OUT ? MARK_OUT : MARK_IN, misc & MISC_PREEMPTED});
}

void perf_join_switch_events(struct perf_recording *recording)
{
    const struct perf_event *first = NULL;
    for (size_t i = 0; i < recording->events.list.count && recording->switches.weighed; i++) {
        struct perf_event *event = &recording->events.list.at[i];
        if (!perf_event_samples_switches(event))
            continue;
        event->part_of = first;
        first = first ? first : event;
    }
}

bool perf_is_off_cpu_event(const struct perf_recording *recording, uint32_t index)
{
    const struct perf_event *event = &recording->events.list.at[index];
    const struct simpleperf_off_cpu *off_cpu = &recording->simpleperf.off_cpu;
    return event->wait_role == WAIT_MEASURED || (recording->switches.weighed && perf_event_samples_switches(event)) ||
           (off_cpu->traced && index == off_cpu->event);
}
