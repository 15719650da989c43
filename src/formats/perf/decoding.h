// Decodes the runs of a recording, numbers their stacks and has their sites named. It belongs to one scan, or it is
// cached and serves all: then each run is decoded by the scan that first needs it, and the others only read it.
#pragma once

#include "formats/perf/decode.h"
#include "formats/perf/naming.h"

struct perf_pass;

struct perf_decoding {
    const struct perf_recording *recording;
    struct perf_needs needs;
    struct pfl_raw_stacks raw;
    struct perf_naming naming;
    struct perf_run_contents *runs;
    atomic_size_t ready; /**< So many runs are decoded, and all their sites named. These never change again. */

    pthread_mutex_t lock; /**< Held for a step. */
    struct perf_pass *pass;
    atomic_bool failed;
};

MUST_USE pfl_error *perf_decoding_create(const struct perf_recording *recording, struct perf_needs needs,
                                         struct perf_decoding **out);
/** Accepts NULL. */
void perf_decoding_destroy(struct perf_decoding *decoding);

/** Hears that `ready` may have grown, while later runs are being decoded. One call at a time. */
struct perf_run_listener {
    pfl_error *(*on_ready)(void *context);
    void *context;
};

/**
 * Does a few milliseconds of work, unless more than `seen` runs are ready. After an error, such as a cancellation, no
 * more runs become ready: later calls set `*failed`.
 */
MUST_USE pfl_error *perf_decoding_step(struct perf_decoding *decoding, const struct pfl_job *job, size_t seen,
                                       struct perf_run_listener listener, bool *failed);
