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
/** The same in two halves, for a trie that others read meanwhile: `out` is a copy that has the room. */
bool pfl_trie_has_room(const struct pfl_trie *trie, size_t more);
MUST_USE pfl_error *pfl_trie_enlarge(const struct pfl_trie *trie, size_t more, struct pfl_trie *out);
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

/** The same while another thread may be adding nodes. */
static inline uint32_t pfl_trie_peek(const struct pfl_trie *trie, uint32_t parent, uint64_t label, uint32_t hash)
{
    for (uint32_t i = hash;; i++) {
        const struct pfl_trie_entry *entry = &trie->entries[i & trie->mask];
        uint32_t stored = __atomic_load_n(&entry->stored, __ATOMIC_ACQUIRE);
        if (!stored || likely(!((entry->label ^ label) | (entry->parent ^ parent))))
            return stored - 1;
    }
}

/** Adds a node that is not there. */
static inline void pfl_trie_put(struct pfl_trie *trie, uint32_t parent, uint64_t label, uint32_t hash, uint32_t node)
{
    struct pfl_trie_entry *entry = pfl_trie_seek(trie, parent, label, hash);
    entry->label = label;
    entry->parent = parent;
    __atomic_store_n(&entry->stored, node + 1, __ATOMIC_RELEASE);
    trie->hashes[entry - trie->entries] = hash;
    trie->count++;
}

// GCC drops the call of a function that only prefetches, unless it has inlined it first.
static ALWAYS_INLINE void pfl_trie_prefetch(const struct pfl_trie *trie, uint32_t hash)
{
    __builtin_prefetch(&trie->entries[hash & trie->mask]);
}

/** For a node that is likely new. The search for a free entry often runs into the next cache line. */
static ALWAYS_INLINE void pfl_trie_prefetch_new(const struct pfl_trie *trie, uint32_t hash)
{
    pfl_trie_prefetch(trie, hash);
    pfl_trie_prefetch(trie, hash + 4);
    __builtin_prefetch(&trie->hashes[hash & trie->mask]);
}
