#include "symbols/ranges.h"

void pfl_ranges_free(struct pfl_ranges *ranges)
{
    free(ranges->list.at);
    free(ranges->guide.below);
    *ranges = (struct pfl_ranges){0};
}

static uint32_t first_that_holds(const struct pfl_range *list, uint32_t index, uint64_t address)
{
    while (index != PFL_NONE && list[index].end <= address)
        index = list[index].outer;
    return index;
}

pfl_error *pfl_ranges_finish(struct pfl_ranges *ranges)
{
    TRY(VEC_SORT_BY_ADDRESS(&ranges->list));
    for (uint32_t i = 0; i < ranges->list.count; i++)
        ranges->list.at[i].outer = first_that_holds(ranges->list.at, i - 1, ranges->list.at[i].start);
    return pfl_address_guide_make(ranges->list.at, ranges->list.count, sizeof *ranges->list.at, &ranges->guide);
}

uint32_t pfl_ranges_find(const struct pfl_ranges *ranges, uint64_t address)
{
    size_t after =
        pfl_guided_count(&ranges->guide, ranges->list.at, ranges->list.count, sizeof *ranges->list.at, address);
    uint32_t index = first_that_holds(ranges->list.at, (uint32_t)after - 1, address);
    return index == PFL_NONE ? PFL_NONE : ranges->list.at[index].value;
}
