// Finds where a sequence of results moved to another level.
#pragma once

#include "base/vec.h"

struct pfl_step {
    size_t at; /**< The first value after it. */
    double before, after, p;
    bool is_plain; /**< It is so large that it counts whatever its p. */
};

typedef VEC(struct pfl_step) pfl_steps;

/**
 * Gives the steps in order. `level` is the chance of any false one, and `threshold` the least fraction that counts.
 * A step after the first, or before the last, one or two values must be larger, and has a p of NaN.
 */
MUST_USE pfl_error *pfl_find_steps(const double *values, size_t count, double level, double threshold, pfl_steps *out);
