// When each thread of a perf recording ran, was runnable and was blocked. The first pass leaves a *mark* for each
// switch and wake-up. Once threads have their tracks, the marks of each become its *spans*.
#pragma once

#include "base/long_work.h"
#include "formats/perf/events.h"

struct perf_recording;

/** Marks of one time are taken in this order. */
enum perf_mark_kind { MARK_RUNS, MARK_STACK, MARK_OUT, MARK_WOKEN, MARK_IN };

struct perf_mark {
    int64_t time;
    uint32_t thread; /**< A tid, and later a track. */
    uint32_t detail; /**< The number of a switch sample, or the waker as `thread` gives it; else PFL_NONE. */
    uint8_t kind;    /**< An `enum perf_mark_kind`. */
    bool preempted, picked_by_count;
};

enum perf_state { STATE_RUNNING, STATE_RUNNABLE, STATE_BLOCKED, STATE_COUNT };

struct perf_span {
    int64_t start, end;
    uint32_t track;
    uint32_t sample; /**< The switch sample that has its stack, counted in file order; or PFL_NONE. */
    uint32_t waker;
    uint8_t state; /**< An `enum perf_state`. */
    bool by_exit;
};

/** A zeroed one is empty. */
struct perf_switches {
    size_t events_seen;   /**< So many events have their `wait_role`. */
    bool follows_samples; /**< Some event has a role. */
    bool expects_records, has_records;
    bool weighed; /**< Switch samples weigh their spans, and not their periods. */
    uint32_t sample_count;
    VEC(struct perf_mark) marks;
    VEC(struct perf_span) spans; /**< By track, then by time. */
};

void perf_switches_free(struct perf_switches *switches);

static inline bool perf_event_samples_switches(const struct perf_event *event)
{
    return event->wait_role == WAIT_EVERY_SWITCH || event->wait_role == WAIT_SOME_SWITCHES;
}

// For the first pass.

void perf_find_wait_roles(struct perf_recording *recording);
MUST_USE pfl_error *perf_mark_sample(struct perf_recording *recording, const struct perf_sample *sample);
MUST_USE pfl_error *perf_mark_switch(struct perf_switches *switches, uint16_t misc, uint32_t tid, uint64_t time);

// After the replay.

MUST_USE pfl_error *perf_find_spans(struct perf_recording *recording, const struct pfl_job *job);
/** Makes one metric of all events that sample switches, since each span has one sample. */
void perf_join_switch_events(struct perf_recording *recording);
/** Whether its samples weigh time off the CPU. It also knows simpleperf's. */
bool perf_is_off_cpu_event(const struct perf_recording *recording, uint32_t event);
