// Makes a stack of Android's runtime read as the Java program's: hides the interpreter's own frames, and merges a JIT
// method with the interpreted call that entered it.
#pragma once

#include "formats/perf/chain.h"

struct simpleperf_java_frame {
    uint64_t address;
    const struct simpleperf_symbol
        *method; /**< In a dex file; for JIT code, the one that it stands for. May be NULL. */
    enum perf_role role;
    bool is_trampoline, hidden;
};

/** What is known of the frames of a thread's last stack, outermost first. The next one mostly shares them. */
struct simpleperf_java_cache {
    VEC(struct simpleperf_java_frame) frames;
};

struct simpleperf_java {
    const struct perf_recording *recording;
    struct perf_mapping_cache *mappings;
    struct simpleperf_java_cache *cache; /**< Empty it when the space or the epoch changes. */
    uint32_t space, epoch;
};

MUST_USE pfl_error *simpleperf_hide_art_frames(const struct simpleperf_java *java, struct perf_chain *chain);

/** The dex method that a JIT symbol stands for, or NULL. */
static inline const struct simpleperf_dex_method *simpleperf_dex_method_of(const struct simpleperf *simpleperf,
                                                                           const struct simpleperf_symbol *symbol)
{
    uint32_t index = pfl_map_get(&simpleperf->dex_method_index, 0, (uintptr_t)symbol);
    return index == PFL_NONE ? NULL : &simpleperf->dex_methods.at[index];
}
