// A hash map from pairs of integers to indices. A zeroed one is empty.
#pragma once

#include "base/error.h"

struct pfl_map_entry {
    uint64_t key;
    uint32_t space;
    uint32_t stored; /**< The value plus one; 0 in a free entry. */
};

struct pfl_map {
    struct pfl_map_entry *entries;
    size_t mask, count;
};

static inline uint64_t pfl_hash(uint64_t a, uint64_t b)
{
    unsigned __int128 product = (unsigned __int128)(a ^ (b * 0xd6e8feb86659fd93)) * 0x9e3779b97f4a7c15;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/** The entry that holds the key, or the free one where it belongs. The map must have entries. */
static inline struct pfl_map_entry *pfl_map_seek(const struct pfl_map *map, uint32_t space, uint64_t key)
{
    for (size_t i = pfl_hash(key, space);; i++) {
        struct pfl_map_entry *entry = &map->entries[i & map->mask];
        if ((entry->key == key && entry->space == space) || !entry->stored)
            return entry;
    }
}

/** The value, or PFL_NONE. */
static inline uint32_t pfl_map_get(const struct pfl_map *map, uint32_t space, uint64_t key)
{
    return map->entries ? pfl_map_seek(map, space, key)->stored - 1 : PFL_NONE;
}

/** Adds or replaces. */
MUST_USE pfl_error *pfl_map_put(struct pfl_map *map, uint32_t space, uint64_t key, size_t value);
void pfl_map_remove(struct pfl_map *map, uint32_t space, uint64_t key);
void pfl_map_free(struct pfl_map *map);

#define SCOPED_MAP(name) SCOPED(pfl_map_free) struct pfl_map name = {0}
