// The stacks that have their numbers. Committing adds them, and the threads that decode look them up meanwhile, so that
// only new stacks are serial work. What a thread finds depends on timing, but it is what committing would have found.
#pragma once

#include "base/trie.h"
#include "formats/perf/decode.h"

/** The parent of the outermost frame of a stack that was cut. It keeps those apart from true roots. */
#define PERF_CUT_ROOT (PFL_NONE - 1)

/** Zero it and initialise `lock`. */
struct perf_known {
    struct pfl_trie trie;
    pthread_rwlock_t lock; /**< Keeps the trie's entries in their place. */
};

/** Only committing may call it. */
MUST_USE pfl_error *perf_known_reserve(struct perf_known *known, size_t more);

/** Gives the run those of the decoder's steps that do not lead to known stacks. */
MUST_USE pfl_error *perf_skip_known(struct perf_known *known, struct perf_decoder *decoder,
                                    struct perf_decoded_run *run);

static inline uint32_t perf_root_of(const struct perf_decoded *sample)
{
    return sample->cut ? PERF_CUT_ROOT : PFL_NONE;
}

/** A label that holds the whole site saves looking that up. False if it does not fit; the top bit is left for those. */
static inline bool perf_plain_label(const struct perf_step *step, uint64_t *out)
{
    enum { OFFSET_BITS = 49, BINARIES = 1 << 14 };
    uint64_t offset = step->offset + PFL_BIT(OFFSET_BITS - 1); // Kernel addresses are small negative numbers.
    uint32_t binary = step->binary + 1;
    *out = (uint64_t)binary << OFFSET_BITS | offset;
    return likely(offset < PFL_BIT(OFFSET_BITS) && binary < BINARIES);
}
