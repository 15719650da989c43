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

struct perf_reading {
    uint64_t value, id;
};

struct perf_decoded {
    uint64_t time, period;
    uint32_t track, tid, event, cpu;
    uint32_t shared, steps;
    uint32_t shared_stack; /**< The number of the shared frames' stack, or PFL_NONE if committing must find it. */
    uint32_t readings;
    uint32_t stack_room;
    enum perf_cut cut;
    bool broken;
    bool has_counters; /**< They are followed, in place of the period. */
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
    VEC(uint32_t) stacks; /**< The known ones along its last sample, outermost first. */
    struct simpleperf_java_memo java;
    uint32_t track, pid, tid, space, jit_space, moment;
    bool in_use;
};

/** What waits to be committed. Each sample has its share of the steps and readings. A zeroed one is ready. */
struct perf_decoded_run {
    VEC(struct perf_decoded) samples;
    VEC(struct perf_step) steps;
    VEC(struct perf_reading) readings;
    VEC(struct perf_marker) markers;
};

/** What one thread keeps from run to run. A zeroed one is ready. */
struct perf_decoder {
    VEC(struct perf_step) steps;
    struct perf_strand strands[PERF_STRANDS];
    struct perf_chain chain;
    struct perf_locator locator;
    struct perf_rule_cache rules;
};

void perf_decoder_free(struct perf_decoder *decoder);
void perf_decoded_run_free(struct perf_decoded_run *run);

/** Leaves the steps in the decoder, for perf_skip_known(). */
MUST_USE pfl_error *perf_decode_run(const struct perf_recording *recording, bool with_stacks, size_t run,
                                    struct cursor records, struct perf_decoder *decoder, struct perf_decoded_run *out);

static inline unsigned perf_strand_of(uint32_t tid)
{
    return tid % PERF_STRANDS;
}
