// The parallel half of a scan: turns one run of records into samples whose stacks are lists of places in binaries.
//
// Neighbouring samples of a thread mostly share their outer frames, and only the others are located and hashed. A few
// threads are followed at once, each in a *slot*.
#pragma once

#include "formats/perf/numbering.h"
#include "formats/perf/simpleperf/java.h"
#include "formats/perf/unwinding.h"

enum { PERF_THREAD_SLOTS = 16 };

struct perf_reading {
    uint64_t value, id;
};

struct perf_decoded {
    uint64_t time, period;
    uint32_t track, event, cpu;
    uint32_t stack; /**< Its raw stack once the run is numbered, or PFL_NONE. */
    uint32_t copy_size;
    uint32_t readings : 28;
    uint32_t cut : 2; /**< An `enum perf_cut`. */
    bool broken : 1;
    bool has_counters : 1; /**< They are followed, in place of the period. */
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
    struct perf_chain *chain;         /**< Of its last sample. */
    VEC(uint64_t) paths;              /**< The hashes along its last sample, from the empty path on. */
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

/** What waits to be numbered. A zeroed one is ready. */
struct perf_decoded_run {
    struct perf_run_contents contents;
    struct perf_stack_deltas fresh;
};

/** What one thread keeps from run to run. A zeroed one is ready. */
struct perf_decoder {
    struct perf_stack_deltas met; /**< Of the last few samples, which are looked up together. */
    struct perf_thread_slot threads[PERF_THREAD_SLOTS];
    struct perf_chain *chain; /**< Of the sample under way. It trades places with that of the thread. */
    struct perf_chain chains[PERF_THREAD_SLOTS + 1];
    struct perf_mapping_cache mappings;
    struct perf_rule_cache rules;
};

void perf_decoder_free(struct perf_decoder *decoder);
void perf_decoded_run_free(struct perf_decoded_run *run);

MUST_USE pfl_error *perf_decode_run(const struct perf_recording *recording, const struct perf_needs *needs,
                                    const struct perf_numbering *numbering, size_t run, struct cursor records,
                                    struct perf_decoder *decoder, struct perf_decoded_run *out);
