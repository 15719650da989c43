#include "base/map.h"

#include "base/pages.h"

static pfl_error *grow(struct pfl_map *map)
{
    struct pfl_map larger = {.mask = map->entries ? map->mask * 2 + 1 : 15, .count = map->count};
    TRY(ALLOCATE(larger.entries, larger.mask + 1));
    pfl_claim_pages(larger.entries, (larger.mask + 1) * sizeof *larger.entries);
    for (size_t i = 0; map->entries && i <= map->mask; i++)
        if (map->entries[i].stored)
            *pfl_map_seek(&larger, map->entries[i].space, map->entries[i].key) = map->entries[i];
    free(map->entries);
    *map = larger;
    return NULL;
}

pfl_error *pfl_map_put(struct pfl_map *map, uint32_t space, uint64_t key, size_t value)
{
    if (value >= PFL_NONE)
        return pfl_no_memory();
    if (map->count * 2 >= map->mask)
        TRY(grow(map));
    struct pfl_map_entry *entry = pfl_map_seek(map, space, key);
    map->count += !entry->stored;
    *entry = (struct pfl_map_entry){key, space, (uint32_t)value + 1};
    return NULL;
}

void pfl_map_remove(struct pfl_map *map, uint32_t space, uint64_t key)
{
    const struct pfl_map_entry *entry = map->entries ? pfl_map_seek(map, space, key) : NULL;
    if (!entry || !entry->stored)
        return;
    // Later entries of the same run move back, so that no search stops at the hole.
    size_t hole = (size_t)(entry - map->entries);
    for (size_t i = (hole + 1) & map->mask; map->entries[i].stored; i = (i + 1) & map->mask) {
        size_t home = pfl_hash(map->entries[i].key, map->entries[i].space);
        if (((i - home) & map->mask) >= ((i - hole) & map->mask)) {
            map->entries[hole] = map->entries[i];
            hole = i;
        }
    }
    map->entries[hole] = (struct pfl_map_entry){0};
    map->count--;
}

void pfl_map_free(struct pfl_map *map)
{
    free(map->entries);
    *map = (struct pfl_map){0};
}
