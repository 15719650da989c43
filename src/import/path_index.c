#include "import/path_index.h"

enum { FIRST_SIZE = 64, SPARSE_UP_TO = 1 << 18 };

static void put(struct pfl_path_index *index, uint32_t hash, size_t stored)
{
    while (index->slots[hash & index->mask])
        hash++;
    index->slots[hash & index->mask] = (uint32_t)stored;
}

static pfl_error *enlarge(struct pfl_path_index *index)
{
    size_t size = index->slots ? ((size_t)index->mask + 1) * 2 : FIRST_SIZE;
    if (size > UINT32_MAX)
        return pfl_no_memory();
    SCOPED_FREE uint32_t *hashes = NULL;
    uint32_t *slots;
    TRY(ALLOCATE(hashes, index->keys.count));
    TRY(ALLOCATE(slots, size));
    free(index->slots);
    index->slots = slots;
    index->mask = (uint32_t)size - 1;
    for (size_t i = 1; i < index->keys.count; i++) {
        uint32_t caller = (uint32_t)(index->keys.at[i] >> 32);
        hashes[i] = pfl_path_hash(hashes[caller + 1], (uint32_t)index->keys.at[i]);
        put(index, hashes[i], i);
    }
    return NULL;
}

// While it is small, it is sparse enough that the first probe nearly always hits.
pfl_error *pfl_path_add(struct pfl_path_index *index, uint64_t key, uint32_t hash)
{
    TRY(VEC_EXTEND(&index->keys, 1, 0));
    if (index->keys.count * (index->mask < SPARSE_UP_TO ? 4 : 2) > index->mask)
        TRY(enlarge(index));
    TRY(VEC_PUSH(&index->keys, key));
    put(index, hash, index->keys.count - 1);
    return NULL;
}

void pfl_path_index_free(struct pfl_path_index *index)
{
    free(index->slots);
    free(index->keys.at);
    *index = (struct pfl_path_index){0};
}
