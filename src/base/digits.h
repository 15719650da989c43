// Digits without loops or tables, for the writers that print numbers by the million.
#pragma once

#include <math.h>

#include "base/bytes.h"

enum { PFL_EIGHT_DIGITS = 100000000 };

// The eight digits of a value below 10^8, one in each byte, the first in the lowest. All lanes are split at once.
static inline uint64_t pfl_eight_digits(uint32_t value)
{
    uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (halves * 10486 >> 20) & 0x0000007f0000007f;
    uint64_t pairs = hundreds | (halves - hundreds * 100) << 16;
    uint64_t tens = (pairs * 103 >> 10) & 0x000f000f000f000f;
    return tens | (pairs - tens * 10) << 8;
}

/** Turns such digits into text, with blanks for leading zeros. The last `kept` stay digits, at least one. */
static inline uint64_t pfl_blank_zeros(uint64_t digits, unsigned kept)
{
    uint64_t marked = digits | UINT64_C(1) << 8 * (8 - kept),
             leading = (UINT64_C(1) << (__builtin_ctzll(marked) & 56)) - 1;
    return (digits | 0x3030303030303030) - (leading & 0x1010101010101010);
}

/**
 * Rounds a value times a power of ten as printf would, if that gives at most eight digits and is not so near a tie that
 * the error of the product could matter.
 */
static inline bool pfl_round_quickly(double value, double scale, uint32_t *out)
{
    double scaled = value * scale;
    if (signbit(value) || !(scaled < PFL_EIGHT_DIGITS - 1))
        return false;
    double shifted = scaled + 0x1p52; // Its lowest bits are now the nearest integer.
    memcpy(out, &shifted, sizeof *out);
    return fabs(scaled - (shifted - 0x1p52)) < 0.499999;
}
