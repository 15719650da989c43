// The runs of a compressed recording, kept from the first pass so that they need not be inflated again. Nearly all of
// their bytes are stack copies, and of those it keeps only what is in use and differs from the copy before.
#pragma once

#include <stdatomic.h>

#include "formats/perf/events.h"

/** A zeroed one is empty. */
struct perf_digest {
    VEC(const uint8_t *) runs;
    VEC(uint8_t *) pages;
    uint8_t *next, *end; /**< What is left of the last page. */
    int64_t bytes, wasted, inflated;
    bool given_up; /**< It would have taken too much memory, and holds nothing. */
};

/** A page whose memory another thread has claimed, so that the one that inflates need not. A zeroed one is empty. */
struct perf_spare_page {
    atomic_bool is_wanted;
    uint8_t *_Atomic bytes;
};

/** Any thread may call it at any time. Free `bytes` when none does any more. */
void perf_supply_page(struct perf_spare_page *spare);

/** Adds the next run, whose records are whole and checked. */
MUST_USE pfl_error *perf_digest_add(struct perf_digest *digest, const struct perf_events *events, struct cursor records,
                                    struct perf_spare_page *spare);
void perf_digest_give_up(struct perf_digest *digest);

/** Any thread may call it. Fills the `size` bytes of a run, but for the unused parts of its stack copies. */
void perf_digest_restore(const struct perf_digest *digest, size_t run, uint8_t *out, size_t size);
