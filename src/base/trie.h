// Numbers the nodes of a growing tree, known by (parent, label), from 0 in the order they are first seen.
#pragma once

#include "base/map.h"

struct pfl_trie_entry {
    uint64_t key;
    uint32_t hash;
    uint32_t stored; /**< The node plus one; 0 in a free entry. */
};

/** A zeroed one is empty. */
struct pfl_trie {
    struct pfl_trie_entry *entries;
    uint32_t mask, count;
};

/** Makes room for `more` new nodes. */
MUST_USE pfl_error *pfl_trie_reserve(struct pfl_trie *trie, size_t more);
void pfl_trie_free(struct pfl_trie *trie);

static inline struct pfl_trie_entry *pfl_trie_seek(const struct pfl_trie *trie, uint64_t key, uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        struct pfl_trie_entry *entry = &trie->entries[i & trie->mask];
        if (likely(entry->key == key) || !entry->stored)
            return entry;
    }
}

/*
 * The caller gives the hash, which may be any function of the path from the root. Unlike one of the parent's number
 * it is known before the parent is found, so the entries of a whole path can be fetched from memory at once.
 */

/** The node, or PFL_NONE. Room must have been reserved at least once. */
static inline uint32_t pfl_trie_find(const struct pfl_trie *trie, uint32_t parent, uint32_t label, uint32_t hash)
{
    return pfl_trie_seek(trie, (uint64_t)parent << 32 | label, hash)->stored - 1;
}

/** The node, which is new if `count` has grown. Room must be reserved. */
static inline uint32_t pfl_trie_add(struct pfl_trie *trie, uint32_t parent, uint32_t label, uint32_t hash)
{
    uint64_t key = (uint64_t)parent << 32 | label;
    struct pfl_trie_entry *entry = pfl_trie_seek(trie, key, hash);
    if (!entry->stored)
        *entry = (struct pfl_trie_entry){key, hash, ++trie->count};
    return entry->stored - 1;
}

static inline void pfl_trie_prefetch(const struct pfl_trie *trie, uint32_t hash)
{
    __builtin_prefetch(&trie->entries[hash & trie->mask]);
}
