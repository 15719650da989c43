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

/** Tells for each stretch of addresses where its items are, which spares a search most of its cache misses. */
struct pfl_address_guide {
    uint32_t *below; /**< By stretch, and one more: how many items lie below it. NULL for a short list. Free it. */
    uint64_t lowest;
    uint32_t last_stretch, shift;
};

/** Replaces a guide, which may be zeroed, with that of a sorted list. */
MUST_USE pfl_error *pfl_address_guide_make(const void *items, size_t count, size_t item_size,
                                           struct pfl_address_guide *guide);

/** As pfl_count_up_to_address(). */
static inline size_t pfl_guided_count(const struct pfl_address_guide *guide, const void *items, size_t count,
                                      size_t item_size, uint64_t address)
{
    if (!guide->below)
        return pfl_count_up_to_address(items, count, item_size, address);
    const uint32_t *below =
        &guide->below[MIN((MAX(address, guide->lowest) - guide->lowest) >> guide->shift, guide->last_stretch)];
    return below[0] +
           pfl_count_up_to_address((const char *)items + below[0] * item_size, below[1] - below[0], item_size, address);
}
