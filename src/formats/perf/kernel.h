// Names kernel addresses, by a list of symbols that may be from another boot.
#pragma once

#include "formats/perf/recording.h"

/** A zeroed one is ready. */
struct perf_kernel {
    const struct pfl_kernel *found;
    const char *why_unusable; /**< Why the list will not do, or NULL. */
    uint64_t shift;           /**< From a recorded address to the list's. */
};

static inline bool perf_is_kernel(const struct perf_binary *binary)
{
    return binary->kind == BINARY_KERNEL || binary->kind == BINARY_KERNEL_MODULE;
}

/** Finds the list. */
MUST_USE pfl_error *perf_find_kernel(const struct perf_recording *recording, struct perf_kernel *kernel);

/** For a BINARY_KERNEL or BINARY_KERNEL_MODULE, gives the columns `symbols` and `detail` of `binaries`. */
const char *perf_describe_kernel(const struct perf_kernel *kernel, const struct perf_recording *recording,
                                 const struct perf_binary *binary, struct pfl_str *detail);

/** `offset` is the address in the kernel itself, and the offset in a module. NULL if there is no name. */
const char *perf_kernel_name(const struct perf_kernel *kernel, const struct perf_recording *recording,
                             const struct perf_binary *binary, uint64_t offset);
