// A sample's call stack as plain addresses, whichever way it was recorded.
#pragma once

#include "formats/perf/recording.h"

enum perf_cut { CUT_NOWHERE, CUT_BY_DEPTH, CUT_BY_COPY, CUT_BY_UNWINDING, CUT_KINDS };

/** A zeroed one is ready for use, again and again. Free `addresses.at` when done. */
struct perf_chain {
    /** Innermost first. Those of callers are moved back into their call instruction. */
    VEC(uint64_t) addresses;
    size_t kernel_count;    /**< The first so many are in the kernel. */
    bool foreign;           /**< In a guest or the hypervisor; then there is one address. */
    enum perf_cut cut;      /**< Why the outermost callers are missing. */
    bool by_frame_pointers; /**< That is how the callers in user code were looked for. */
};

MUST_USE pfl_error *perf_chain_of(const struct perf_recording *recording, const struct perf_sample *sample,
                                  struct perf_chain *out);
