#include "formats/perf/space.h"

static int by_value(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static size_t bounds_up_to(const struct perf_space *space, uint64_t address)
{
    return FIRST_WITHOUT(i, 0, space->gaps + 1, space->bounds[i] <= address);
}

// Without `lists` this counts each node's mappings. With it, `list_ends` must hold where each list starts.
static void spread(struct perf_space *space)
{
    for (uint32_t i = 0; i < space->mappings.count; i++) {
        size_t low = space->gaps + bounds_up_to(space, space->mappings.at[i].start) - 1;
        size_t high = space->gaps + bounds_up_to(space, space->mappings.at[i].end) - 1;
        for (; low < high; low = (low + 1) / 2, high /= 2) {
            size_t nodes[] = {low % 2 ? low : 0, high % 2 ? high - 1 : 0};
            for (size_t side = 0; side < 2; side++) {
                if (nodes[side] && space->lists)
                    space->lists[space->list_ends[nodes[side]]] = i;
                space->list_ends[nodes[side]] += nodes[side] != 0;
            }
        }
    }
}

pfl_error *perf_space_finish(struct perf_space *space)
{
    size_t count = space->mappings.count * 2;
    if (!count)
        return NULL;
    TRY(ALLOCATE(space->bounds, count));
    for (size_t i = 0; i < count; i++)
        space->bounds[i] = i % 2 ? space->mappings.at[i / 2].end : space->mappings.at[i / 2].start;
    pfl_sort(space->bounds, count, sizeof *space->bounds, by_value);
    for (size_t i = 1; i < count; i++)
        if (space->bounds[i] != space->bounds[space->gaps])
            space->bounds[++space->gaps] = space->bounds[i];

    TRY(ALLOCATE(space->list_ends, space->gaps * 2));
    spread(space);
    size_t total = 0;
    for (size_t node = 0; node < space->gaps * 2; node++) {
        size_t length = space->list_ends[node];
        space->list_ends[node] = (uint32_t)total;
        total += length;
    }
    TRY(total < UINT32_MAX ? ALLOCATE(space->lists, total) : pfl_no_memory());
    spread(space);
    return NULL;
}

void perf_space_free(struct perf_space *space)
{
    free(space->mappings.at);
    free(space->bounds);
    free(space->list_ends);
    free(space->lists);
}

static void search(const struct perf_space *space, uint32_t epoch, uint64_t address, struct perf_region *region)
{
    size_t below = bounds_up_to(space, address);
    if (below)
        region->low = MAX(region->low, space->bounds[below - 1]);
    if (below <= space->gaps)
        region->high = MIN(region->high, space->bounds[below]);
    if (!below || below > space->gaps)
        return;
    for (size_t node = space->gaps + below - 1; node; node /= 2) {
        size_t first = space->list_ends[node - 1];
        size_t low =
            FIRST_WITHOUT(i, first, space->list_ends[node], space->mappings.at[space->lists[i]].since <= epoch);
        const struct perf_mapping *newest = low > first ? &space->mappings.at[space->lists[low - 1]] : NULL;
        if (newest && (!region->mapping || newest > region->mapping))
            region->mapping = newest;
    }
}

struct perf_region perf_space_find(const struct perf_space *spaces, uint32_t space, uint32_t epoch, uint64_t address)
{
    struct perf_region region = {0, UINT64_MAX, NULL};
    for (; space != PFL_NONE && !region.mapping; space = spaces[space].parent) {
        if (spaces[space].lists)
            search(&spaces[space], epoch, address, &region);
        epoch = spaces[space].forked;
    }
    return region;
}
