// Keeps the decoding of a whole recording for later scans, within the memory that the trace allows for that.
#pragma once

#include "formats/perf/decoding.h"

struct perf_cache;

MUST_USE pfl_error *perf_cache_create(const struct perf_recording *recording, struct perf_cache **out);
/** Accepts NULL. */
void perf_cache_destroy(struct perf_cache *cache);

/** A decoding that is shared by scans, and what it takes of the budget. */
struct perf_cached {
    struct perf_decoding *decoding;
    int64_t bytes;
    unsigned users;
    bool is_whole;
};

/** Gives the cached decoding, or NULL if the recording is too large. One that is not whole is given only if `fills`. */
MUST_USE pfl_error *perf_cache_acquire(struct perf_cache *cache, bool fills, struct perf_cached **out);
/** Accepts NULL. A decoding that has failed, or has turned out too large, leaves the cache. */
void perf_cache_release(struct perf_cache *cache, struct perf_cached *cached);
