#include "symbols/ranges.h"

static int by_start(const void *left, const void *right)
{
    const struct pfl_range *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->value, b->value);
}

static uint32_t first_that_holds(const struct pfl_range *list, uint32_t index, uint64_t address)
{
    while (index != PFL_NONE && list[index].end <= address)
        index = list[index].outer;
    return index;
}

void pfl_ranges_finish(struct pfl_ranges *ranges)
{
    VEC_SORT(&ranges->list, by_start);
    for (uint32_t i = 0; i < ranges->list.count; i++)
        ranges->list.at[i].outer = first_that_holds(ranges->list.at, i - 1, ranges->list.at[i].start);
}

uint32_t pfl_ranges_find(const struct pfl_ranges *ranges, uint64_t address)
{
    size_t after = FIRST_WITHOUT(i, 0, ranges->list.count, ranges->list.at[i].start <= address);
    uint32_t index = first_that_holds(ranges->list.at, (uint32_t)after - 1, address);
    return index == PFL_NONE ? PFL_NONE : ranges->list.at[index].value;
}
