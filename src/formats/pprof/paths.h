// Numbers the stacks of a profile's samples without decoding most of their locations.
//
// A sample lists its locations from the leaf on, so its callers' stack is a suffix of those bytes. Suffixes are known
// by 64-bit hashes, and the search goes from the leaf to the first that is known. That takes two or three probes.
#pragma once

#include "formats/pprof/profile.h"

struct pprof_step {
    size_t offset; /**< Of a location's id in the path. */
    uint64_t hash; /**< Of the suffix from there. */
};

/** A zeroed one is ready. */
struct pprof_path {
    struct pfl_str ids;  /**< Whole varints. */
    VEC(uint64_t) seeds; /**< The hashes of its last whole blocks, so that a deep stack takes linear time. */
    VEC(struct pprof_step) steps;
};

struct pprof_known_paths {
    struct pprof_known_path *slots;
    size_t mask, count;
    uint32_t empty; /**< The stack of the samples without locations, plus one; 0 until there is one. */
};

static inline void pprof_path_free(struct pprof_path *path)
{
    free(path->seeds.at);
    free(path->steps.at);
}

/** Call it before any other use. */
MUST_USE pfl_error *pprof_reserve_paths(struct pprof_known_paths *known, size_t count);
/** Follows a change of `ids`. It starts to fetch from memory what pprof_find_stack() will need. */
MUST_USE pfl_error *pprof_prepare_path(const struct pprof_known_paths *known, struct pprof_path *path);
/** Adds the stacks and frames that are new. `sample` is where the message starts. */
MUST_USE pfl_error *pprof_find_stack(struct pprof_profile *profile, struct pprof_known_paths *known,
                                     struct pprof_path *path, const uint8_t *sample, uint32_t *out);
