#include "subjects/realtime/tally.h"

#include <math.h>

enum { FEWEST_TO_SETTLE = 1024, FIRST_LIMIT = 256, LAST_LIMIT = 1 << 24, BYTES_PER_MISS = 32 };

void pfl_tally_free(struct pfl_tally *tally)
{
    free(tally->values.at);
    *tally = (struct pfl_tally){0};
}

static int by_value(const void *left, const void *right)
{
    return ORDER(((const struct pfl_tallied *)left)->value, ((const struct pfl_tallied *)right)->value);
}

pfl_error *pfl_tally_settle(struct pfl_tally *tally)
{
    const struct pfl_tallied *values = tally->values.at;
    size_t settled = tally->settled, count = tally->values.count, kept = 0;
    if (settled == count)
        return NULL;
    pfl_sort(tally->values.at + settled, count - settled, sizeof *values, by_value);
    struct pfl_tallied *merged;
    TRY(ALLOCATE(merged, count));
    for (size_t old = 0, fresh = settled; old < settled || fresh < count;) {
        bool is_old = fresh == count || (old < settled && values[old].value <= values[fresh].value);
        struct pfl_tallied next = values[is_old ? old++ : fresh++];
        if (kept && merged[kept - 1].value == next.value)
            merged[kept - 1].count += next.count;
        else
            merged[kept++] = next;
    }
    free(tally->values.at);
    *tally = (struct pfl_tally){{merged, kept, count}, kept, tally->count};
    return NULL;
}

static pfl_error *append(struct pfl_tally *tally, double value, int64_t count)
{
    tally->count += count;
    return VEC_PUSH(&tally->values, (struct pfl_tallied){value, count});
}

pfl_error *pfl_tally_add(struct pfl_tally *tally, double value, int64_t count)
{
    TRY(append(tally, value, count));
    return tally->values.count < tally->settled * 2 + FEWEST_TO_SETTLE ? NULL : pfl_tally_settle(tally);
}

// Two ordered lists merge in linear time. A short one waits for more, so that many cost no more than sorting them.
pfl_error *pfl_tally_merge(struct pfl_tally *tally, const struct pfl_tally *more)
{
    for (size_t i = 0; i < more->values.count; i++)
        TRY(append(tally, more->values.at[i].value, more->values.at[i].count));
    return tally->values.count - tally->settled < tally->settled / 8 ? NULL : pfl_tally_settle(tally);
}

double pfl_tally_quantile(const struct pfl_tally *tally, unsigned per_mille)
{
    if (!tally->count)
        return NAN;
    int64_t rank = (tally->count - 1) * per_mille / 1000, rest = (tally->count - 1) * per_mille % 1000;
    const struct pfl_tallied *at = tally->values.at;
    for (; rank >= at->count; at++)
        rank -= at->count;
    if (!rest || rank + 1 < at->count)
        return at->value;
    return (double)(at[0].value + ((long double)at[1].value - at[0].value) * rest / 1000);
}

// With 64 bits of precision or more, sums of cycles are exact.
static long double wide_sum(const struct pfl_tally *tally)
{
    long double sum = 0;
    for (size_t i = 0; i < tally->values.count; i++)
        sum += (long double)tally->values.at[i].value * tally->values.at[i].count;
    return sum;
}

double pfl_tally_sum(const struct pfl_tally *tally)
{
    return (double)wide_sum(tally);
}

double pfl_tally_mean(const struct pfl_tally *tally)
{
    return tally->count ? (double)(wide_sum(tally) / tally->count) : NAN;
}

double pfl_tally_variance(const struct pfl_tally *tally)
{
    if (tally->values.count < 2)
        return tally->count ? 0 : NAN;
    long double mean = wide_sum(tally) / tally->count, squares = 0;
    for (size_t i = 0; i < tally->values.count; i++) {
        long double deviation = tally->values.at[i].value - mean;
        squares += deviation * deviation * tally->values.at[i].count;
    }
    return (double)(squares / tally->count);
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
void pfl_tally_draw(struct pfl_tally *tally, struct pfl_draw *draw)
{
    size_t kept = 0;
    tally->count = 0;
    for (size_t i = 0; i < tally->values.count; i++) {
        struct pfl_tallied next = tally->values.at[i];
        int64_t before = draw->wanted;
        for (; next.count; next.count--)
            draw->wanted -=
                (int64_t)((unsigned __int128)next_random(&draw->random) * (uint64_t)draw->left-- >> 64) < draw->wanted;
        next.count = before - draw->wanted;
        tally->count += next.count;
        tally->values.at[kept] = next;
        kept += next.count != 0;
    }
    tally->values.count = tally->settled = kept;
}

void pfl_counter_free(struct pfl_counter *counter)
{
    free(counter->small);
    pfl_tally_free(&counter->tally);
    *counter = (struct pfl_counter){0};
}

// The range of small values doubles once enough have missed it to pay for the room.
pfl_error *pfl_counter_add_slow(struct pfl_counter *counter, uint64_t value)
{
    if (value < counter->limit)
        return pfl_tally_add(&counter->tally, (double)value, UINT8_MAX + 1);
    if (value < LAST_LIMIT && ++counter->misses > counter->limit / BYTES_PER_MISS) {
        uint32_t limit = MAX(counter->limit * 2, FIRST_LIMIT);
        uint8_t *small = realloc(counter->small, limit);
        if (!small)
            return pfl_no_memory();
        memset(small + counter->limit, 0, limit - counter->limit);
        *counter = (struct pfl_counter){small, limit, 0, counter->tally};
    }
    return pfl_tally_add(&counter->tally, (double)value, 1);
}

pfl_error *pfl_counter_finish(struct pfl_counter *counter, struct pfl_tally *out)
{
    for (uint32_t value = 0; value < counter->limit; value++)
        if (counter->small[value])
            TRY(append(out, value, counter->small[value]));
    out->settled = out->values.count;
    TRY(pfl_tally_merge(out, &counter->tally));
    pfl_counter_free(counter);
    return pfl_tally_settle(out);
}
