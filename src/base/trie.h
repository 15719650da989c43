// Maps the nodes of a growing tree, known by (parent, label), to numbers.
//
// The caller gives the hash, which may be any function of the path from the root. Unlike one of the parent's number
// it is known before the parent is found, so the entries of a whole path can be fetched from memory at once.
#pragma once

#include "base/map.h"

struct pfl_trie_entry {
    uint64_t label;
    uint32_t parent;
    uint32_t stored; /**< The node plus one; 0 in a free entry. */
};

/** A zeroed one is empty. Reserve room before any other use. */
struct pfl_trie {
    struct pfl_trie_entry *entries;
    uint32_t *hashes; /**< Only for growing, so they are kept out of the way. */
    uint32_t mask, count;
};

/** Makes room for `more` new nodes. */
MUST_USE pfl_error *pfl_trie_reserve(struct pfl_trie *trie, size_t more);
void pfl_trie_free(struct pfl_trie *trie);

static inline struct pfl_trie_entry *pfl_trie_seek(const struct pfl_trie *trie, uint32_t parent, uint64_t label,
                                                   uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        struct pfl_trie_entry *entry = &trie->entries[i & trie->mask];
        if (likely(!((entry->label ^ label) | (entry->parent ^ parent))) || !entry->stored)
            return entry;
    }
}

/** The node, or PFL_NONE. */
static inline uint32_t pfl_trie_find(const struct pfl_trie *trie, uint32_t parent, uint64_t label, uint32_t hash)
{
    return pfl_trie_seek(trie, parent, label, hash)->stored - 1;
}

/** Adds a node that is not there. */
static inline void pfl_trie_put(struct pfl_trie *trie, uint32_t parent, uint64_t label, uint32_t hash, uint32_t node)
{
    struct pfl_trie_entry *entry = pfl_trie_seek(trie, parent, label, hash);
    *entry = (struct pfl_trie_entry){label, parent, node + 1};
    trie->hashes[entry - trie->entries] = hash;
    trie->count++;
}

// GCC drops the call of a function that only prefetches, unless it has inlined it first.
static ALWAYS_INLINE void pfl_trie_prefetch(const struct pfl_trie *trie, uint32_t hash)
{
    __builtin_prefetch(&trie->entries[hash & trie->mask]);
}
