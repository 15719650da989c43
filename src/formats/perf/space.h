// Address spaces through time. Nothing records an unmap, so the newest mapping over an address is the one in force.
#pragma once

#include "base/vec.h"

struct perf_mapping {
    uint64_t start, end, file_offset;
    uint32_t binary;
    uint32_t since; /**< The first epoch at which it holds. */
    bool is_data;   /**< It is not executable. */
    bool is_anonymous;
};

struct perf_space {
    VEC(struct perf_mapping) mappings; /**< Oldest first. */
    /** A fork copies nothing: the child looks into its parent as that was at `forked`. PFL_NONE after an exec. */
    uint32_t parent, forked;

    // A segment tree over the gaps between all starts and ends. Each node lists the mappings that cover it, oldest
    // first, so a search takes logarithmic time however often a range is mapped again.
    uint64_t *bounds;
    size_t gaps;
    uint32_t *list_ends, *lists;
};

/** What is mapped around an address. The answer is the same throughout [low, high). */
struct perf_region {
    uint64_t low, high;
    const struct perf_mapping *mapping; /**< May be NULL. */
};

/** Call it once all mappings are in. */
MUST_USE pfl_error *perf_space_finish(struct perf_space *space);
void perf_space_free(struct perf_space *space);

struct perf_region perf_space_find(const struct perf_space *spaces, uint32_t space, uint32_t epoch, uint64_t address);
