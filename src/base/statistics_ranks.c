// Rank tests. Their estimates and intervals are order statistics of all pairs, which are counted and never listed.
#include <math.h>

#include "base/statistics.h"

/** The averages of `after[i]` and `after[j]` for j >= i if there is no `before`; else all `after[i] - before[j]`. */
typedef struct pfl_two_samples pairs;

/** The pairs up to some value, the largest of them, and the smallest of the others. */
struct split {
    uint64_t count;
    double below, above;
};

static struct split split_averages(const double *x, size_t count, double value)
{
    struct split split = {0, -INFINITY, INFINITY};
    for (size_t i = 0, end = count; i < count; i++) {
        while (end > i && x[i] / 2 + x[end - 1] / 2 > value)
            end--;
        size_t next = MAX(end, i);
        if (next < count)
            split.above = MIN(split.above, x[i] / 2 + x[next] / 2);
        if (end <= i)
            break;
        split.below = MAX(split.below, x[i] / 2 + x[end - 1] / 2);
        split.count += end - i;
    }
    return split;
}

static struct split split_differences(pairs of, double value)
{
    struct split split = {0, -INFINITY, INFINITY};
    for (size_t i = 0, first = 0; i < of.after_count; i++) {
        while (first < of.before_count && of.after[i] - of.before[first] > value)
            first++;
        if (first)
            split.above = MIN(split.above, of.after[i] - of.before[first - 1]);
        if (first < of.before_count)
            split.below = MAX(split.below, of.after[i] - of.before[first]);
        split.count += of.before_count - first;
    }
    return split;
}

static struct split split_at(pairs of, double value)
{
    return of.before ? split_differences(of, value) : split_averages(of.after, of.after_count, value);
}

// The pair of a rank, from 1. Each step takes linear time, and narrows the range of values that it may have: by turns
// to a half, which bounds the steps, and by interpolation, which is quicker once the range is small.
static double pair_of_rank(pairs of, uint64_t all, uint64_t rank)
{
    double first = of.after[0], last = of.after[of.after_count - 1];
    double low = of.before ? first - of.before[of.before_count - 1] : first;
    double high = of.before ? last - of.before[0] : last;
    for (uint64_t step = 0, under_low = 0, up_to_high = all; low < high; step++) {
        double part = step % 2 ? (double)(rank - under_low) / (double)(up_to_high - under_low) : 0.5;
        double middle = low * (1 - part) + high * part;
        struct split split = split_at(of, middle >= low && middle < high ? middle : low);
        if (split.count == rank)
            return split.below;
        if (split.count > rank) {
            high = split.below;
            up_to_high = split.count;
        } else {
            low = split.above;
            under_low = split.count;
        }
    }
    return low;
}

/** How a statistic from 0 to `most` is distributed if nothing differs. */
struct distribution {
    uint64_t most;
    double variance;
    bool exact;
    unsigned __int128 ways[PFL_MOST_EXACT_PRODUCT + 1], all;
};

static double exact_p(const struct distribution *distribution, uint64_t statistic)
{
    unsigned __int128 ways = 0;
    for (uint64_t i = 0; i <= MIN(statistic, distribution->most - statistic); i++)
        ways += distribution->ways[i];
    return fmin(2 * (double)ways / (double)distribution->all, 1);
}

// How many of the lowest values of the statistic the test rejects.
static uint64_t count_rejected(const struct distribution *distribution, double level)
{
    if (!distribution->exact) {
        double edge = (double)distribution->most / 2 - pfl_t_critical(level, INFINITY) * sqrt(distribution->variance);
        return (uint64_t)fmax(floor(edge + 0.5), 0);
    }
    uint64_t count = 0;
    unsigned __int128 ways = distribution->ways[0];
    while (count < distribution->most && 2 * (double)ways <= level * (double)distribution->all)
        ways += distribution->ways[++count];
    return count;
}

static struct pfl_shift invert(pairs of, const struct distribution *distribution, double level, double p)
{
    uint64_t all = distribution->most, rejected = count_rejected(distribution, level);
    double middle = pair_of_rank(of, all, (all + 1) / 2);
    return (struct pfl_shift){all % 2 ? middle : middle / 2 + pair_of_rank(of, all, all / 2 + 1) / 2,
                              rejected ? pair_of_rank(of, all, rejected) : NAN,
                              rejected ? pair_of_rank(of, all, all + 1 - rejected) : NAN, p};
}

static void distribute_signed_ranks(size_t count, struct distribution *out)
{
    double n = (double)count;
    out->most = (uint64_t)count * (count + 1) / 2;
    out->variance = n * (n + 1) * (2 * n + 1) / 24;
    out->exact = count <= PFL_MOST_EXACT_PAIRS;
    if (!out->exact)
        return;
    memset(out->ways, 0, (out->most + 1) * sizeof *out->ways);
    out->ways[0] = 1;
    out->all = (unsigned __int128)1 << count;
    for (size_t rank = 1; rank <= count; rank++)
        for (size_t sum = rank * (rank + 1) / 2; sum >= rank; sum--)
            out->ways[sum] += out->ways[sum - rank];
}

// Zeros are dropped. They and ties call for the normal approximation.
static double signed_rank_p(const double *sorted, size_t count, const struct distribution *distribution)
{
    size_t down = FIRST_WITHOUT(i, 0, count, sorted[i] < 0), up = FIRST_WITHOUT(i, 0, count, sorted[i] <= 0);
    double ranked = 0, sum = 0, ties = 0;
    while (down || up < count) {
        double size = fmin(down ? -sorted[down - 1] : INFINITY, up < count ? sorted[up] : INFINITY);
        size_t down_before = down, up_before = up;
        while (down && -sorted[down - 1] == size)
            down--;
        while (up < count && sorted[up] == size)
            up++;
        double tied = (double)(down_before - down + up - up_before);
        sum += (double)(up - up_before) * (ranked + (tied + 1) / 2);
        ranked += tied;
        ties += tied * tied * tied - tied;
    }
    if (distribution->exact && ties == 0 && ranked == (double)count)
        return exact_p(distribution, (uint64_t)sum);
    double variance = ranked * (ranked + 1) * (2 * ranked + 1) / 24 - ties / 48;
    return variance > 0 ? pfl_normal_tails((sum - ranked * (ranked + 1) / 4) / sqrt(variance)) : 1;
}

struct pfl_shift pfl_signed_rank(const double *sorted, size_t count, double level)
{
    struct distribution distribution;
    distribute_signed_ranks(count, &distribution);
    return invert((pairs){.after = sorted, .after_count = count}, &distribution, level,
                  signed_rank_p(sorted, count, &distribution));
}

bool pfl_signed_rank_reaches(size_t count, double level)
{
    struct distribution distribution;
    distribute_signed_ranks(count, &distribution);
    return count_rejected(&distribution, level) != 0;
}

// The ways are the coefficients of a Gaussian binomial. They may wrap around on the way, but not in the end.
static void distribute_rank_sums(size_t few, size_t many, struct distribution *out)
{
    out->most = (uint64_t)few * many;
    out->variance = (double)out->most * (double)(few + many + 1) / 12;
    out->exact = out->most <= PFL_MOST_EXACT_PRODUCT;
    if (!out->exact)
        return;
    memset(out->ways, 0, (out->most + 1) * sizeof *out->ways);
    out->ways[0] = out->all = 1;
    for (size_t i = 1; i <= few; i++) {
        for (size_t sum = i * many; sum >= many + i; sum--)
            out->ways[sum] -= out->ways[sum - many - i];
        for (size_t sum = i; sum <= i * many; sum++)
            out->ways[sum] += out->ways[sum - i];
        out->all = out->all * (many + i) / i;
    }
}

static double rank_sum_p(pairs of, struct distribution *distribution)
{
    distribute_rank_sums(MIN(of.before_count, of.after_count), MAX(of.before_count, of.after_count), distribution);
    double wins = 0, ties = 0, all = (double)(of.before_count + of.after_count);
    for (size_t i = 0, j = 0; i < of.before_count || j < of.after_count;) {
        double value = fmin(i < of.before_count ? of.before[i] : INFINITY, j < of.after_count ? of.after[j] : INFINITY);
        size_t i_before = i, j_before = j;
        while (i < of.before_count && of.before[i] == value)
            i++;
        while (j < of.after_count && of.after[j] == value)
            j++;
        double tied = (double)(i - i_before + j - j_before);
        wins += (double)(j - j_before) * (double)(i + i_before) / 2;
        ties += tied * tied * tied - tied;
    }
    if (distribution->exact && ties == 0)
        return exact_p(distribution, (uint64_t)wins);
    double variance = (double)distribution->most / 12 * (all + 1 - ties / (all * (all - 1)));
    double distance = fabs(wins - (double)distribution->most / 2) - 0.5;
    return variance > 0 && distance > 0 ? pfl_normal_tails(distance / sqrt(variance)) : 1;
}

double pfl_rank_sum_p(struct pfl_two_samples samples)
{
    struct distribution distribution;
    return rank_sum_p(samples, &distribution);
}

struct pfl_shift pfl_rank_sum(struct pfl_two_samples samples, double level)
{
    struct distribution distribution;
    double p = rank_sum_p(samples, &distribution);
    return invert(samples, &distribution, level, p);
}

double pfl_rank_sum_least_p(size_t before_count, size_t after_count)
{
    double p = 2;
    for (size_t i = 1; i <= MIN(before_count, after_count) && p > 0; i++)
        p *= (double)i / (double)(MAX(before_count, after_count) + i);
    return fmin(p, 1);
}
