#include "base/trie.h"

#include "base/pages.h"

enum { SPARSE_UP_TO = 1 << 16 };

// A table that fits the caches stays sparse, so that the first probe nearly always hits. A large one fills up more.
static bool holds(size_t entries, size_t nodes)
{
    return entries <= SPARSE_UP_TO ? nodes * 4 <= entries : nodes * 4 <= entries * 3;
}

pfl_error *pfl_trie_reserve(struct pfl_trie *trie, size_t more)
{
    size_t size = trie->entries ? (size_t)trie->mask + 1 : 64, need = trie->count + more;
    if (trie->entries && holds(size, need))
        return NULL;
    while (!holds(size, need))
        size *= 2;
    if (size > UINT32_MAX)
        return pfl_no_memory();
    SCOPED(pfl_trie_free) struct pfl_trie larger = {.mask = (uint32_t)size - 1};
    larger.entries = pfl_allocate_large(size * sizeof *larger.entries);
    larger.hashes = pfl_allocate_large(size * sizeof *larger.hashes);
    if (!larger.entries || !larger.hashes)
        return pfl_no_memory();
    memset(larger.entries, 0, size * sizeof *larger.entries);
    for (size_t i = 0; trie->entries && i <= trie->mask; i++) {
        struct pfl_trie_entry entry = trie->entries[i];
        if (entry.stored)
            pfl_trie_put(&larger, entry.parent, entry.label, trie->hashes[i], entry.stored - 1);
    }
    pfl_trie_free(trie);
    *trie = larger;
    larger = (struct pfl_trie){0};
    return NULL;
}

void pfl_trie_free(struct pfl_trie *trie)
{
    free(trie->entries);
    free(trie->hashes);
    *trie = (struct pfl_trie){0};
}
