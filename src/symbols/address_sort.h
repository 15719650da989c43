// Sorts and searches lists whose items start with an address.
#pragma once

#include "base/bytes.h"
#include "base/vec.h"

/** Stable. The first member of an item is its uint64_t key. */
MUST_USE pfl_error *pfl_sort_by_address(void *items, size_t count, size_t item_size);

#define VEC_SORT_BY_ADDRESS(vec) pfl_sort_by_address((vec)->at, (vec)->count, VEC_ITEM_SIZE(vec))

/** How many items of a sorted list have this address or a lower one. It has no branch that could be mispredicted. */
static inline size_t pfl_count_up_to_address(const void *items, size_t count, size_t item_size, uint64_t address)
{
    size_t low = 0;
    for (; count > 1; count -= count / 2)
        low += load64((const char *)items + (low + count / 2) * item_size, false) <= address ? count / 2 : 0;
    return low + (count && load64((const char *)items + low * item_size, false) <= address);
}
