#include "base/trie.h"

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
    struct pfl_trie larger = {.mask = (uint32_t)size - 1, .count = trie->count};
    TRY(ALLOCATE(larger.entries, size));
    for (size_t i = 0; trie->entries && i <= trie->mask; i++)
        if (trie->entries[i].stored)
            *pfl_trie_seek(&larger, trie->entries[i].key, trie->entries[i].hash) = trie->entries[i];
    free(trie->entries);
    *trie = larger;
    return NULL;
}

void pfl_trie_free(struct pfl_trie *trie)
{
    free(trie->entries);
    *trie = (struct pfl_trie){0};
}
