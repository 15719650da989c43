// Ranges of addresses that may nest, each with a number. Add them all, finish, then look up.
#pragma once

#include "symbols/address_sort.h"

struct pfl_range {
    uint64_t start, end;
    uint32_t value;
    uint32_t outer; /**< The range that it starts inside of, or PFL_NONE. */
};

/** A zeroed one is empty. */
struct pfl_ranges {
    VEC(struct pfl_range) list;
    struct pfl_address_guide guide;
};

void pfl_ranges_free(struct pfl_ranges *ranges);

/** Of two ranges with one start, that which was added later is the inner. */
MUST_USE pfl_error *pfl_ranges_finish(struct pfl_ranges *ranges);

/** The value of the innermost range that holds the address, or PFL_NONE. */
uint32_t pfl_ranges_find(const struct pfl_ranges *ranges, uint64_t address);
