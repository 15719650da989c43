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
    TRY(VEC_RESERVE(&distribution->values, distribution->values.count + more->values.count));
    distribution->sorted = distribution->values.count ? distribution->sorted : more->sorted;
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

static pfl_error *widen(struct pfl_counter *counter, uint32_t limit)
{
    uint8_t *small = realloc(counter->small, limit);
    if (!small)
        return pfl_no_memory();
    memset(small + counter->limit, 0, limit - counter->limit);
    counter->small = small;
    counter->limit = limit;
    counter->misses = 0;
    return NULL;
}

static pfl_error *add_to_list(struct pfl_counter *counter, double value, int64_t count)
{
    return (counter->is_part ? append : pfl_distribution_add)(&counter->distribution, value, count);
}

// The range of small values doubles once enough have missed it to pay for the room.
pfl_error *pfl_counter_add_slow(struct pfl_counter *counter, uint64_t value)
{
    if (value < counter->limit)
        return add_to_list(counter, (double)value, UINT8_MAX + 1);
    if (value < LAST_LIMIT && ++counter->misses > counter->limit / BYTES_PER_MISS)
        TRY(widen(counter, MAX(counter->limit * 2, FIRST_LIMIT)));
    return add_to_list(counter, (double)value, 1);
}

static pfl_error *add_cells(struct pfl_counter *counter, const struct pfl_counter *more)
{
    typedef uint8_t cells __attribute__((vector_size(16), aligned(1), may_alias));
    typedef uint64_t halves __attribute__((vector_size(16)));
    if (counter->limit < more->limit)
        TRY(widen(counter, more->limit));
    for (uint32_t first = 0; first < more->limit; first += sizeof(cells)) {
        cells added = *(const cells *)(more->small + first), sum = *(cells *)(counter->small + first) += added;
        halves carries = (halves)(sum < added);
        for (uint32_t i = 0; unlikely(carries[0] | carries[1]) && i < sizeof(cells); i++)
            if (sum[i] < added[i])
                TRY(add_to_list(counter, first + i, UINT8_MAX + 1));
    }
    return NULL;
}

pfl_error *pfl_counter_move(struct pfl_counter *counter, struct pfl_counter *more)
{
    TRY(counter ? add_cells(counter, more) : NULL);
    for (size_t i = 0; counter && i < more->distribution.values.count; i++) {
        struct pfl_value_count next = more->distribution.values.at[i];
        TRY(next.count == 1 && next.value < LAST_LIMIT ? pfl_counter_add(counter, (uint64_t)next.value)
                                                       : add_to_list(counter, next.value, next.count));
    }
    if (more->limit)
        memset(more->small, 0, more->limit);
    more->distribution.values.count = 0;
    more->distribution.count = 0;
    return NULL;
}

pfl_error *pfl_counter_finish(struct pfl_counter *counter)
{
    struct pfl_distribution *out = &counter->distribution;
    TRY(pfl_distribution_sort(out));
    size_t count = 0;
    for (uint32_t value = 0; value < counter->limit; value++)
        count += counter->small[value] != 0;
    TRY(VEC_RESERVE(&out->values, out->values.count + count));
    for (uint32_t value = 0; value < counter->limit; value++)
        if (counter->small[value])
            TRY(append(out, value, counter->small[value]));
    free(TAKE(counter->small));
    counter->limit = 0;
    return pfl_distribution_sort(out);
}
