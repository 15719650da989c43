// Copies the values of a column on their way out of the library, and tells whether any may be null. Few are.
#pragma once

#include "table/schema.h"

/** False only if none of the 32-bit words is `word`. */
static inline bool pfl_copy_finding(void *out, const void *cells, size_t size, uint32_t word)
{
    typedef uint32_t group __attribute__((vector_size(16), aligned(4), may_alias));
    group found = {0}, *to = out;
    const group *from = cells;
    for (; size >= 4 * sizeof(group); size -= 4 * sizeof(group), from += 4, to += 4) {
        group a = from[0], b = from[1], c = from[2], d = from[3];
        to[0] = a;
        to[1] = b;
        to[2] = c;
        to[3] = d;
        found |= (group)((a == word) | (b == word) | (c == word) | (d == word));
    }
    memcpy(to, from, size);
    return size || found[0] | found[1] | found[2] | found[3];
}

static inline bool pfl_copy_ids(void *out, const uint32_t *values, size_t rows)
{
    return pfl_copy_finding(out, values, rows * sizeof *values, PFL_NONE);
}

static inline bool pfl_copy_integers(void *out, const int64_t *values, size_t rows)
{
    return pfl_copy_finding(out, values, rows * sizeof *values, (uint64_t)PFL_NULL_I64 >> 32);
}
