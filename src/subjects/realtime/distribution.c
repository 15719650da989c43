#include "subjects/realtime/distribution.h"

#include <math.h>

enum { FEWEST_TO_SETTLE = 1024, FIRST_LIMIT = 256, LAST_LIMIT = 1 << 24, BYTES_PER_MISS = 32 };

void pfl_distribution_free(struct pfl_distribution *distribution)
{
    free(distribution->values.at);
    *distribution = (struct pfl_distribution){0};
}

static int by_value(const void *left, const void *right)
{
    return ORDER(((const struct pfl_value_count *)left)->value, ((const struct pfl_value_count *)right)->value);
}

pfl_error *pfl_distribution_sort(struct pfl_distribution *distribution)
{
    const struct pfl_value_count *values = distribution->values.at;
    size_t sorted = distribution->sorted, count = distribution->values.count, kept = 0;
    if (sorted == count)
        return NULL;
    pfl_sort(distribution->values.at + sorted, count - sorted, sizeof *values, by_value);
    struct pfl_value_count *merged;
    TRY(ALLOCATE(merged, count));
    for (size_t old = 0, fresh = sorted; old < sorted || fresh < count;) {
        bool is_old = fresh == count || (old < sorted && values[old].value <= values[fresh].value);
        struct pfl_value_count next = values[is_old ? old++ : fresh++];
        if (kept && merged[kept - 1].value == next.value)
            merged[kept - 1].count += next.count;
        else
            merged[kept++] = next;
    }
    free(distribution->values.at);
    *distribution = (struct pfl_distribution){{merged, kept, count}, kept, distribution->count};
    return NULL;
}

static pfl_error *append(struct pfl_distribution *distribution, double value, int64_t count)
{
    distribution->count += count;
    return VEC_PUSH(&distribution->values, (struct pfl_value_count){value, count});
}

pfl_error *pfl_distribution_add(struct pfl_distribution *distribution, double value, int64_t count)
{
    TRY(append(distribution, value, count));
    return distribution->values.count < distribution->sorted * 2 + FEWEST_TO_SETTLE
               ? NULL
               : pfl_distribution_sort(distribution);
}

// Two ordered lists merge in linear time. A short one waits for more, so that many cost no more than sorting them.
pfl_error *pfl_distribution_merge(struct pfl_distribution *distribution, const struct pfl_distribution *more)
{
    for (size_t i = 0; i < more->values.count; i++)
        TRY(append(distribution, more->values.at[i].value, more->values.at[i].count));
    return distribution->values.count - distribution->sorted < distribution->sorted / 8
               ? NULL
               : pfl_distribution_sort(distribution);
}

double pfl_distribution_quantile(const struct pfl_distribution *distribution, unsigned per_mille)
{
    if (!distribution->count)
        return NAN;
    int64_t rank = (distribution->count - 1) * per_mille / 1000, rest = (distribution->count - 1) * per_mille % 1000;
    const struct pfl_value_count *at = distribution->values.at;
    for (; rank >= at->count; at++)
        rank -= at->count;
    if (!rest || rank + 1 < at->count)
        return at->value;
    return (double)(at[0].value + ((long double)at[1].value - at[0].value) * rest / 1000);
}

// With 64 bits of precision or more, sums of cycles are exact.
static long double wide_sum(const struct pfl_distribution *distribution)
{
    long double sum = 0;
    for (size_t i = 0; i < distribution->values.count; i++)
        sum += (long double)distribution->values.at[i].value * distribution->values.at[i].count;
    return sum;
}

double pfl_distribution_sum(const struct pfl_distribution *distribution)
{
    return (double)wide_sum(distribution);
}

double pfl_distribution_mean(const struct pfl_distribution *distribution)
{
    return distribution->count ? (double)(wide_sum(distribution) / distribution->count) : NAN;
}

double pfl_distribution_variance(const struct pfl_distribution *distribution)
{
    if (distribution->values.count < 2)
        return distribution->count ? 0 : NAN;
    long double mean = wide_sum(distribution) / distribution->count, squares = 0;
    for (size_t i = 0; i < distribution->values.count; i++) {
        long double deviation = distribution->values.at[i].value - mean;
        squares += deviation * deviation * distribution->values.at[i].count;
    }
    return (double)(squares / distribution->count);
}

// SplitMix64.
static uint64_t next_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

// Selection sampling: each sample is kept with the chance that those still wanted have among those left.
void pfl_distribution_draw(struct pfl_distribution *distribution, struct pfl_draw *draw)
{
    size_t kept = 0;
    distribution->count = 0;
    for (size_t i = 0; i < distribution->values.count; i++) {
        struct pfl_value_count next = distribution->values.at[i];
        int64_t before = draw->wanted;
        for (; next.count; next.count--)
            draw->wanted -=
                (int64_t)((unsigned __int128)next_random(&draw->random) * (uint64_t)draw->left-- >> 64) < draw->wanted;
        next.count = before - draw->wanted;
        distribution->count += next.count;
        distribution->values.at[kept] = next;
        kept += next.count != 0;
    }
    distribution->values.count = distribution->sorted = kept;
}

void pfl_counter_free(struct pfl_counter *counter)
{
    free(counter->small);
    pfl_distribution_free(&counter->distribution);
    *counter = (struct pfl_counter){0};
}

// The range of small values doubles once enough have missed it to pay for the room.
pfl_error *pfl_counter_add_slow(struct pfl_counter *counter, uint64_t value)
{
    if (value < counter->limit)
        return pfl_distribution_add(&counter->distribution, (double)value, UINT8_MAX + 1);
    if (value < LAST_LIMIT && ++counter->misses > counter->limit / BYTES_PER_MISS) {
        uint32_t limit = MAX(counter->limit * 2, FIRST_LIMIT);
        uint8_t *small = realloc(counter->small, limit);
        if (!small)
            return pfl_no_memory();
        memset(small + counter->limit, 0, limit - counter->limit);
        *counter = (struct pfl_counter){small, limit, 0, counter->distribution};
    }
    return pfl_distribution_add(&counter->distribution, (double)value, 1);
}

pfl_error *pfl_counter_finish(struct pfl_counter *counter, struct pfl_distribution *out)
{
    for (uint32_t value = 0; value < counter->limit; value++)
        if (counter->small[value])
            TRY(append(out, value, counter->small[value]));
    out->sorted = out->values.count;
    TRY(pfl_distribution_merge(out, &counter->distribution));
    pfl_counter_free(counter);
    return pfl_distribution_sort(out);
}
