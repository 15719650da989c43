// Unwinds the registers and the copy of the stack that `--call-graph dwarf` records.
#pragma once

#include "formats/perf/chain.h"

/** One worker's view of the rules, which takes no lock for those it has seen. A zeroed one is empty. */
struct perf_rule_cache {
    struct perf_cached_rule {
        uint64_t key;                /**< Of the machine, the binary and the offset. */
        const struct pfl_rule *rule; /**< May be NULL. */
    } * entries;
    struct pfl_rule_set own;
    /** By the last bits of the stack pointer, the frame that was there last. Callers seldom change between samples. */
    struct perf_recent_frame {
        uint64_t address;
        uint64_t space_and_epoch;    /**< Never 0 in one that is used. */
        const struct pfl_rule *rule; /**< NULL unless it is quick. */
    } * frames;
};

static inline void perf_rule_cache_free(struct perf_rule_cache *cache)
{
    free(cache->entries);
    free(cache->frames);
    pfl_rule_set_free(&cache->own);
}

struct perf_unwinding {
    const struct perf_recording *recording;
    struct perf_mapping_cache *mappings;
    struct perf_rule_cache *rules;
    uint32_t space, epoch;
    uint32_t jit_space; /**< May be PFL_NONE. */
};

/** Replaces the user part of a sample's chain. */
MUST_USE pfl_error *perf_unwind(const struct perf_unwinding *unwinding, const struct perf_sample *sample,
                                struct perf_chain *chain);
