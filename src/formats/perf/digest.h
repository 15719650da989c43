// The runs of a compressed recording, kept from the first pass so that they need not be inflated again. Nearly all of
// their bytes are stack copies, and of those it keeps only what is in use and differs from the copy before.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "formats/perf/events.h"

/** A zeroed one is empty. */
struct perf_digest {
    VEC(const char *) runs;
    struct pfl_arena kept;
    struct pfl_buffer draft;
    int64_t bytes, inflated;
    bool given_up; /**< It would have taken too much memory, and holds nothing. */
};

/** Adds the next run, whose records are whole and checked. */
MUST_USE pfl_error *perf_digest_add(struct perf_digest *digest, const struct perf_events *events,
                                    struct cursor records);
void perf_digest_give_up(struct perf_digest *digest);

/** Any thread may call it. Fills the `size` bytes of a run, but for the unused parts of its stack copies. */
void perf_digest_restore(const struct perf_digest *digest, size_t run, uint8_t *out, size_t size);
