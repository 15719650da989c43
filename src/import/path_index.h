// Numbers one track's call paths. A reader looks one up at every entry, so the index is small enough to stay in the
// cache while the events stream through that.
#pragma once

#include "base/vec.h"

/** A zeroed one is empty. */
struct pfl_path_index {
    uint32_t *slots; /**< By hash, a path plus one; 0 in a free slot. */
    uint32_t mask;
    VEC(uint64_t) keys; /**< By path plus one. The first is 0. */
};

/** The hash of the root is 0. A hash needs no lookup, so a loop goes on to the next call while a path is fetched. */
static inline uint32_t pfl_path_hash(uint32_t callers_hash, uint32_t name)
{
    uint32_t product = (callers_hash + name) * 0x9e3779b1U;
    return product >> 16 | product << 16;
}

/** `caller` is a path, or PFL_NONE. */
static inline uint64_t pfl_path_key(uint32_t caller, uint32_t name)
{
    return (uint64_t)caller << 32 | name;
}

static inline uint32_t pfl_path_count(const struct pfl_path_index *index)
{
    return index->keys.count ? (uint32_t)index->keys.count - 1 : 0;
}

/** The path, or PFL_NONE. The index must not be empty. */
static inline uint32_t pfl_path_find(const struct pfl_path_index *index, uint64_t key, uint32_t hash)
{
    for (;; hash++) {
        uint32_t stored = index->slots[hash & index->mask];
        if (likely(index->keys.at[stored] == key) || !stored)
            return stored - 1;
    }
}

/** Adds a path that is not there, under the next number. */
MUST_USE pfl_error *pfl_path_add(struct pfl_path_index *index, uint64_t key, uint32_t hash);
void pfl_path_index_free(struct pfl_path_index *index);
