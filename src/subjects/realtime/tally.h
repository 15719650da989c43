// An exact distribution that holds each distinct value once, with its count.
#pragma once

#include "base/vec.h"

struct pfl_tallied {
    double value;
    int64_t count;
};

/** A zeroed one is empty. Settle it before reading it. */
struct pfl_tally {
    VEC(struct pfl_tallied) values;
    size_t settled; /**< How many of them are distinct and in order. */
    int64_t count;
};

void pfl_tally_free(struct pfl_tally *tally);
MUST_USE pfl_error *pfl_tally_add(struct pfl_tally *tally, double value, int64_t count);
MUST_USE pfl_error *pfl_tally_merge(struct pfl_tally *tally, const struct pfl_tally *more);
MUST_USE pfl_error *pfl_tally_settle(struct pfl_tally *tally);

/** Interpolates linearly at rank (n - 1) * per_mille / 1000. NaN if it is empty, as are the next two. */
double pfl_tally_quantile(const struct pfl_tally *tally, unsigned per_mille);
double pfl_tally_mean(const struct pfl_tally *tally);
/** Divided by n. */
double pfl_tally_variance(const struct pfl_tally *tally);
double pfl_tally_sum(const struct pfl_tally *tally);

/** Draws `wanted` of `left` samples, which may lie in several tallies, without putting any back. */
struct pfl_draw {
    uint64_t random;
    int64_t wanted, left;
};

/** Keeps only the samples that are drawn. */
void pfl_tally_draw(struct pfl_tally *tally, struct pfl_draw *draw);

/** Counts integers on their way into a tally. The small ones cost a byte each, however often they come. */
struct pfl_counter {
    uint8_t *small;
    uint32_t limit, misses;
    struct pfl_tally tally;
};

void pfl_counter_free(struct pfl_counter *counter);
MUST_USE pfl_error *pfl_counter_add_slow(struct pfl_counter *counter, uint64_t value);

MUST_USE static inline pfl_error *pfl_counter_add(struct pfl_counter *counter, uint64_t value)
{
    return likely(value < counter->limit && ++counter->small[value]) ? NULL : pfl_counter_add_slow(counter, value);
}

/** Moves all that was counted into an empty tally, and settles it. */
MUST_USE pfl_error *pfl_counter_finish(struct pfl_counter *counter, struct pfl_tally *out);
