// How long a thread stayed off the CPU after each sample of `simpleperf record --trace-offcpu`.
//
// By the *switch rule*, a sample of sched_switch weighs the time to its thread's next switch-in or sample, and the
// others keep their periods. Recordings without switch records allow only the *gap rule*, by which every sample
// weighs the time to its thread's next. Either way a sample that nothing follows has no weight.
#pragma once

#include "base/map.h"
#include "base/vec.h"

/** A zeroed one is off. */
struct simpleperf_off_cpu {
    bool traced, has_switches;
    uint32_t event;     /**< That of sched_switch. */
    VEC(int64_t) spans; /**< For each sample in file order. While it is open, -1 less its time. */
    struct pfl_map last_samples;
};

void simpleperf_off_cpu_free(struct simpleperf_off_cpu *off_cpu);

/** Call these in file order. */
MUST_USE pfl_error *simpleperf_off_cpu_sample(struct simpleperf_off_cpu *off_cpu, uint32_t tid, int64_t time);
void simpleperf_off_cpu_switch_in(struct simpleperf_off_cpu *off_cpu, uint32_t tid, int64_t time);

/** Whether the samples of an event weigh their spans, and so nanoseconds. */
static inline bool simpleperf_weighs_spans(const struct simpleperf_off_cpu *off_cpu, uint32_t event)
{
    return off_cpu->traced && (event == off_cpu->event || !off_cpu->has_switches);
}
