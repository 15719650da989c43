// The parallel half of a scan: turns one run of records into samples whose stacks are lists of places in binaries.
//
// Neighbouring samples of a thread mostly share their outer frames. So a stack is given as how many frames it shares
// with the one before it, and the steps that follow those. A few threads are followed at once, each in a *slot*.
#pragma once

#include "formats/perf/simpleperf/java.h"
#include "formats/perf/unwinding.h"

enum { PERF_THREAD_SLOTS = 16 };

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
    uint32_t track, event, cpu;
    /** Its raw stack, or PFL_NONE. Until the run is numbered, that of the shared frames if it is known. */
    uint32_t stack;
    uint32_t copy_size;
    uint32_t readings : 28;
    uint32_t cut : 2; /**< An `enum perf_cut`. */
    bool broken : 1;
    bool has_counters : 1; /**< They are followed, in place of the period. */
};

/** How the stack of a sample differs from the one before it in its slot. */
struct perf_stack_delta {
    uint32_t sample, slot;
    uint32_t shared, steps;
};

enum perf_marker_kind { MARKER_SWITCH_IN, MARKER_SWITCH_OUT, MARKER_PREEMPTED, MARKER_LOST, MARKER_KINDS };

struct perf_marker {
    int64_t time, count;
    uint32_t track;
    enum perf_marker_kind kind;
};

/** Addresses that all lie in one mapping of a file. */
struct perf_file_range {
    uint64_t low, size;
    uint64_t shift; /**< From an address to its offset in the file. */
    uint32_t binary;
};

struct perf_thread_slot {
    struct perf_file_range last_file; /**< Of its user code. Most frames are in the same file as the one before. */
    struct perf_chain chain;
    VEC(uint32_t) path_hashes;
    VEC(uint32_t) stacks; /**< The known ones along its last sample, outermost first. */
    struct simpleperf_java_cache java;
    uint32_t track, pid, tid, space, jit_space, epoch;
    bool in_use;
};

/** What a scan needs of a recording. */
struct perf_needs {
    bool stacks, names, lines, markers;
    const struct pfl_filter *filter; /**< If it is set, only the samples that it keeps need a stack. */
};

bool perf_is_run_needed(const struct perf_recording *recording, const struct perf_needs *needs, size_t run);

/** What rows are made from. Each sample has its share of the readings. */
struct perf_run_contents {
    VEC(struct perf_decoded) samples;
    VEC(struct perf_reading) readings;
    VEC(struct perf_marker) markers;
    uint32_t stacks_end, sites_end; /**< How many raw stacks and sites there were once it was numbered. */
};

/** Leaves it zeroed. */
void perf_run_contents_free(struct perf_run_contents *contents);

/** What waits to be numbered. Each delta has its share of the steps. A zeroed one is ready. */
struct perf_decoded_run {
    struct perf_run_contents contents;
    VEC(struct perf_stack_delta) deltas;
    VEC(struct perf_step) steps;
};

/** What one thread keeps from run to run. A zeroed one is ready. */
struct perf_decoder {
    VEC(struct perf_stack_delta) deltas;
    VEC(struct perf_step) steps;
    struct perf_thread_slot threads[PERF_THREAD_SLOTS];
    struct perf_chain chain;
    struct perf_mapping_cache mappings;
    struct perf_rule_cache rules;
};

void perf_decoder_free(struct perf_decoder *decoder);
void perf_decoded_run_free(struct perf_decoded_run *run);

/** Leaves the deltas and steps in the decoder, for perf_skip_known(). */
MUST_USE pfl_error *perf_decode_run(const struct perf_recording *recording, const struct perf_needs *needs, size_t run,
                                    struct cursor records, struct perf_decoder *decoder, struct perf_decoded_run *out);
