// The parallel half of a scan: turns one run of records into samples whose stacks are lists of places in binaries.
//
// Neighbouring samples of a thread mostly share their outer frames. So a stack is given as how many frames it shares
// with the one before it on the same *strand*, and the steps that follow those.
#pragma once

#include "formats/perf/simpleperf/java.h"
#include "formats/perf/unwinding.h"

enum { PERF_STRANDS = 16 };

struct perf_step {
    uint64_t offset; /**< In the binary, or the address where there is no file. */
    uint32_t binary; /**< PFL_NONE where nothing is mapped. */
    uint32_t path_hash;
};

struct perf_decoded {
    uint64_t time, period;
    const uint8_t *readings; /**< Into the run's bytes, if the sample has counters to follow. */
    uint32_t reading_count;
    uint32_t track, tid, event, cpu;
    uint32_t shared, steps;
    uint32_t stack_room;
    enum perf_cut cut;
    bool broken;
};

enum perf_marker_kind { MARKER_SWITCH_IN, MARKER_SWITCH_OUT, MARKER_PREEMPTED, MARKER_LOST, MARKER_KINDS };

struct perf_marker {
    int64_t time, count;
    uint32_t track;
    enum perf_marker_kind kind;
};

struct perf_strand {
    struct perf_chain chain;
    VEC(uint32_t) path_hashes;
    struct simpleperf_java_memo java;
    uint32_t track, pid, tid, space, jit_space, moment;
    bool in_use;
};

/** What one slot of the pipeline owns. A zeroed one is ready. */
struct perf_decoder {
    VEC(uint8_t) bytes; /**< The run's records. */
    VEC(struct perf_decoded) samples;
    VEC(struct perf_step) steps;
    VEC(struct perf_marker) markers;

    struct perf_strand strands[PERF_STRANDS];
    struct perf_chain chain;
    struct perf_locator locator;
    struct perf_rule_cache rules;
};

void perf_decoder_free(struct perf_decoder *decoder);

/** Decodes `bytes`, which are those of this run. */
MUST_USE pfl_error *perf_decode_run(const struct perf_recording *recording, bool with_stacks, size_t run,
                                    struct perf_decoder *decoder);

static inline unsigned perf_strand_of(uint32_t tid)
{
    return tid % PERF_STRANDS;
}
