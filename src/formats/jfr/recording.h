// What carries over from chunk to chunk. Chunks are loaded in parallel, and added to this in their order.
#pragma once

#include "formats/jfr/allocations.h"
#include "formats/jfr/stacks.h"
#include "import/loaded.h"

/** In the order in which they lead a report. */
enum jfr_metric {
    METRIC_CPU_TIME,
    METRIC_CPU,
    METRIC_COUNTER, /**< Any other event of async-profiler, such as `cycles`. */
    METRIC_SAMPLES, /**< Execution samples whose period is not recorded. */
    METRIC_WALL,
    METRIC_ALLOC,
    METRIC_ALLOC_TLAB,
    METRIC_LOCK,
    METRIC_PARK,
    METRIC_NATIVE,
    METRIC_NATIVE_SAMPLES,
};

/** From `time` on, the JDK samples once in each `period`. */
struct jfr_period {
    int64_t time, period;
};

typedef VEC(struct jfr_period) jfr_periods;

/** async-profiler writes these into its first chunk only. An interval of 0 is its default. */
struct jfr_profiler_settings {
    pfl_name event;
    int64_t interval, wall_interval;
    bool are_known, has_wall;
};

struct jfr_used_metric {
    enum jfr_metric metric;
    pfl_name name;
};

struct jfr_recording {
    struct pfl_loaded *loaded;
    struct jfr_stacks stacks;
    struct pfl_buffer text, label;
    VEC(struct jfr_used_metric) metrics;
    struct pfl_map tracks; /**< By the ids of their threads. */

    // What the chunks so far have said:
    jfr_periods execution_periods, native_periods;
    struct jfr_profiler_settings profiler;
    int64_t pid;
    pfl_name process;
    bool has_allocation_samples;
    struct jfr_allocations allocations;

    // Of the chunk at hand:
    struct pfl_map known; /**< (0, key of a thread) to its track, and (role, key of a detail) to one of `meanings`. */
    VEC(struct jfr_meaning) meanings;
};

/** The time of the event at `offset`, on the source's clock. */
MUST_USE static inline pfl_error *jfr_time_of(const struct jfr_recording *recording, const struct jfr_chunk *chunk,
                                              uint32_t offset, uint64_t ticks, int64_t *out)
{
    TRY(jfr_to_ns(chunk, offset, ticks - chunk->header.start_ticks, out));
    *out += chunk->header.start - recording->loaded->source->origin_unix_ns;
    return NULL;
}

/** Takes the settings, the description of the JVM, and the losses. */
MUST_USE pfl_error *jfr_add_notes(struct jfr_recording *recording, const struct jfr_chunk *chunk);
/** 0 if none is recorded. */
int64_t jfr_period_at(const jfr_periods *periods, int64_t time);

MUST_USE pfl_error *jfr_add_samples(struct jfr_recording *recording, struct jfr_traces *traces);
/** Lists the metrics that have samples. */
MUST_USE pfl_error *jfr_list_metrics(struct jfr_recording *recording);
