#include "base/statistics.h"

#include <math.h>

enum { FEWEST_FOR_RADIX = 1024, DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static int ascending(const void *left, const void *right)
{
    return ORDER(*(const double *)left, *(const double *)right);
}

// A digit of an integer that is ordered as the doubles are.
static size_t digit_of(double value, unsigned shift)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (bits >> 63 ? ~bits : bits | UINT64_C(1) << 63) >> shift & (DIGITS - 1);
}

static void spread_by_digit(const double *from, double *to, size_t count, unsigned shift)
{
    size_t starts[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[digit_of(from[i], shift) + 1]++;
    for (size_t digit = 0; digit < DIGITS; digit++)
        starts[digit + 1] += starts[digit];
    for (size_t i = 0; i < count; i++)
        to[starts[digit_of(from[i], shift)]++] = from[i];
}

pfl_error *pfl_sort_values(double *values, size_t count)
{
    if (count < FEWEST_FOR_RADIX) {
        pfl_sort(values, count, sizeof *values, ascending);
        return NULL;
    }
    SCOPED_FREE double *spare = NULL;
    TRY(ALLOCATE(spare, count));
    for (unsigned shift = 0; shift < 64; shift += 2 * DIGIT_BITS) {
        spread_by_digit(values, spare, count, shift);
        spread_by_digit(spare, values, count, shift + DIGIT_BITS);
    }
    return NULL;
}

double pfl_mean(const double *values, size_t count)
{
    long double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? (double)(sum / count) : NAN;
}

double pfl_variance(const double *values, size_t count)
{
    double mean = pfl_mean(values, count), sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += (values[i] - mean) * (values[i] - mean);
    return count > 1 ? sum / (double)(count - 1) : NAN;
}

double pfl_quantile(const double *sorted, size_t count, double fraction)
{
    if (!count)
        return NAN;
    double rank = (double)(count - 1) * fraction, part = rank - floor(rank);
    size_t below = (size_t)rank;
    return part > 0 ? sorted[below] + (sorted[below + 1] - sorted[below]) * part : sorted[below];
}

double pfl_normal_tails(double z)
{
    return erfc(fabs(z) / M_SQRT2);
}

static double log_gamma(double x)
{
    int sign;
    return lgamma_r(x, &sign);
}

// The regularised incomplete beta function by its continued fraction (DLMF 8.17.22), for x < (a + 1) / (a + b + 2).
static double incomplete_beta(double a, double b, double x, double rest)
{
    enum { MOST_TERMS = 10000 };
    double fraction = 1, upper = 1, lower = 0;
    for (int term = 1; term < MOST_TERMS; term++) {
        double m = floor(term / 2.0);
        double numerator = (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + term - 1) * (a + term));
        lower = 1 / (1 + numerator * lower);
        upper = 1 + numerator / upper;
        fraction *= upper * lower;
        if (!(fabs(upper * lower - 1) > 1e-15))
            break;
    }
    return exp(log_gamma(a + b) - log_gamma(a) - log_gamma(b) + a * log(x) + b * log(rest)) / (a * fraction);
}

static double t_tails(double t, double freedom)
{
    if (isinf(freedom) || isinf(t * t) || t == 0)
        return pfl_normal_tails(t);
    double a = freedom / 2, x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t);
    return x < (a + 1) / (a + 2.5) ? incomplete_beta(a, 0.5, x, rest) : 1 - incomplete_beta(0.5, a, rest, x);
}

double pfl_t_critical(double level, double freedom)
{
    double low = 0, high = 1;
    while (t_tails(high, freedom) > level)
        high *= 2;
    while (high - low > high * 1e-13) {
        double middle = (low + high) / 2;
        *(t_tails(middle, freedom) > level ? &low : &high) = middle;
    }
    return high;
}

struct pfl_mean_difference pfl_paired_difference(const double *differences, size_t count)
{
    return (struct pfl_mean_difference){pfl_mean(differences, count),
                                        sqrt(pfl_variance(differences, count) / (double)count), (double)count - 1};
}

struct pfl_mean_difference pfl_welch_difference(struct pfl_two_samples samples)
{
    double n = (double)samples.before_count, m = (double)samples.after_count;
    double a = pfl_variance(samples.before, samples.before_count) / n;
    double b = pfl_variance(samples.after, samples.after_count) / m;
    double freedom = (a + b) * (a + b) / (a * a / (n - 1) + b * b / (m - 1));
    return (struct pfl_mean_difference){pfl_mean(samples.after, samples.after_count) -
                                            pfl_mean(samples.before, samples.before_count),
                                        sqrt(a + b), isnan(freedom) ? n + m - 2 : freedom};
}

static double sum_of_squares(const double *values, size_t count)
{
    return count > 1 ? pfl_variance(values, count) * (double)(count - 1) : 0;
}

struct pfl_mean_difference pfl_pooled_difference(struct pfl_two_samples samples)
{
    double n = (double)samples.before_count, m = (double)samples.after_count;
    double squares =
        sum_of_squares(samples.before, samples.before_count) + sum_of_squares(samples.after, samples.after_count);
    return (struct pfl_mean_difference){pfl_mean(samples.after, samples.after_count) -
                                            pfl_mean(samples.before, samples.before_count),
                                        sqrt(squares / (n + m - 2) * (1 / n + 1 / m)), n + m - 2};
}

double pfl_t_test(struct pfl_mean_difference difference)
{
    double t = difference.mean / difference.error;
    return isnan(t) ? 1 : t_tails(t, difference.freedom);
}

pfl_error *pfl_holm_levels(const double *p, size_t count, double level, double *out)
{
    SCOPED_FREE double *sorted = NULL;
    TRY(ALLOCATE(sorted, count));
    for (size_t i = 0; i < count; i++)
        sorted[i] = p[i];
    TRY(pfl_sort_values(sorted, count));
    size_t rejected = 0;
    while (rejected < count && sorted[rejected] <= level / (double)(count - rejected))
        rejected++;
    for (size_t i = 0; i < count; i++) {
        size_t earlier = FIRST_WITHOUT(rank, 0, rejected, sorted[rank] < p[i]);
        out[i] = level / (double)(count - earlier);
    }
    return NULL;
}
