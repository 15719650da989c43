// An exact distribution that holds each distinct value once, with its count.
#pragma once

#include "base/vec.h"

struct pfl_value_count {
    double value;
    int64_t count;
};

/** A zeroed one is empty. Sort it before reading it. */
struct pfl_distribution {
    VEC(struct pfl_value_count) values;
    size_t sorted; /**< How many of them are distinct and in order. */
    int64_t count;
};

void pfl_distribution_free(struct pfl_distribution *distribution);
MUST_USE pfl_error *pfl_distribution_add(struct pfl_distribution *distribution, double value, int64_t count);
MUST_USE pfl_error *pfl_distribution_merge(struct pfl_distribution *distribution, const struct pfl_distribution *more);
MUST_USE pfl_error *pfl_distribution_sort(struct pfl_distribution *distribution);

/** Interpolates linearly at rank (n - 1) * per_mille / 1000. NaN if it is empty, as are the next two. */
double pfl_distribution_quantile(const struct pfl_distribution *distribution, unsigned per_mille);
double pfl_distribution_mean(const struct pfl_distribution *distribution);
/** Divided by n. */
double pfl_distribution_variance(const struct pfl_distribution *distribution);
double pfl_distribution_sum(const struct pfl_distribution *distribution);

/** Draws `wanted` of `left` samples, which may lie in several distributions, without putting any back. */
struct pfl_draw {
    uint64_t random;
    int64_t wanted, left;
};

/** Keeps only the samples that are drawn. */
void pfl_distribution_draw(struct pfl_distribution *distribution, struct pfl_draw *draw);

/** Counts integers on their way into a distribution. The small ones cost a byte each, however often they come. */
struct pfl_counter {
    uint8_t *small;
    uint32_t limit, misses;
    bool is_part; /**< It will be moved into another, so its distribution need not be kept short. */
    struct pfl_distribution distribution;
};

void pfl_counter_free(struct pfl_counter *counter);
MUST_USE pfl_error *pfl_counter_add_slow(struct pfl_counter *counter, uint64_t value);

MUST_USE static inline pfl_error *pfl_counter_add(struct pfl_counter *counter, uint64_t value)
{
    return likely(value < counter->limit && ++counter->small[value]) ? NULL : pfl_counter_add_slow(counter, value);
}

/** Adds all that `more` has counted, and empties that, which keeps its room. Without a `counter`, it only empties it.
 */
MUST_USE pfl_error *pfl_counter_move(struct pfl_counter *counter, struct pfl_counter *more);

/** Moves all that was counted into its `distribution`, and sorts that. */
MUST_USE pfl_error *pfl_counter_finish(struct pfl_counter *counter);
