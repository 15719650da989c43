// Makes a stack of Android's runtime read as the Java program's: hides the interpreter's own frames, and merges a JIT
// method with the interpreted call that entered it.
#pragma once

#include "formats/perf/chain.h"

struct simpleperf_java_frame {
    uint64_t address;
    const struct simpleperf_symbol *method; /**< In a dex file; for JIT code, its twin. May be NULL. */
    enum perf_role role;
    bool is_trampoline, hidden;
};

/** What is known of the frames of a thread's last stack, outermost first. The next one mostly shares them. */
struct simpleperf_java_memo {
    VEC(struct simpleperf_java_frame) frames;
};

struct simpleperf_java {
    const struct perf_recording *recording;
    struct perf_locator *locator;
    struct simpleperf_java_memo *memo; /**< Empty it when the space or the moment changes. */
    uint32_t space, moment;
};

MUST_USE pfl_error *simpleperf_tidy_java(const struct simpleperf_java *java, struct perf_chain *chain);

/** The dex method that a JIT symbol stands for, or NULL. */
static inline const struct simpleperf_twin *simpleperf_twin_of(const struct simpleperf *simpleperf,
                                                               const struct simpleperf_symbol *symbol)
{
    uint32_t index = pfl_map_get(&simpleperf->twin_index, 0, (uintptr_t)symbol);
    return index == PFL_NONE ? NULL : &simpleperf->twins.at[index];
}
