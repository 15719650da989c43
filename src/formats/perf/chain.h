// A sample's call stack as plain addresses, whichever way it was recorded.
#pragma once

#include "formats/perf/recording.h"

enum perf_cut { CUT_NOWHERE, CUT_BY_DEPTH, CUT_BY_COPY, CUT_BY_UNWINDING, CUT_KINDS };

/** A zeroed one is ready for use, again and again. Free `addresses.at` when done. */
struct perf_chain {
    /** Innermost first. Those of callers are moved back into their call instruction. */
    VEC(uint64_t) addresses;
    /**
     * Further callers in user code, as the return addresses in the record. They are not checked: if one is 0 or a
     * marker, the chain must be read again without them.
     */
    const uint8_t *tail;
    size_t tail_count;
    size_t kernel_count;    /**< The first so many are in the kernel. */
    bool foreign;           /**< In a guest or the hypervisor; then there is one address. */
    enum perf_cut cut;      /**< Why the outermost callers are missing. */
    bool by_frame_pointers; /**< That is how the callers in user code were looked for. */
};

static inline uint64_t perf_tail_word(const struct perf_chain *chain, size_t index)
{
    return load64(chain->tail + index * sizeof(uint64_t), false);
}

static inline bool perf_is_address(uint64_t word)
{
    return word && word < CONTEXT_LOWEST;
}

/** It has a tail only if `may_have_tail`, and only if frame pointers gave it. */
MUST_USE pfl_error *perf_chain_of(const struct perf_recording *recording, const struct perf_sample *sample,
                                  bool may_have_tail, struct perf_chain *out);
