// Summaries, rank tests and t tests. No value may be NaN. Tests are two-sided; `level` is their chance of a false
// alarm.
#pragma once

#include "base/error.h"

/** Sorts in linear time. */
MUST_USE pfl_error *pfl_sort_values(double *values, size_t count);

/** NaN for no values. */
double pfl_mean(const double *values, size_t count);
/** Divided by n - 1; NaN for fewer than two values. */
double pfl_variance(const double *values, size_t count);
/** Interpolates linearly at rank (n - 1) * fraction. NaN for no values. */
double pfl_quantile(const double *sorted, size_t count, double fraction);

/** How far one thing lies above another. The interval is NaN if there are too few values to reach the level. */
struct pfl_shift {
    double estimate, low, high, p;
};

/** The most differences, and the largest product of two samples' sizes, for which rank tests are exact. */
enum { PFL_MOST_EXACT_PAIRS = 50, PFL_MOST_EXACT_PRODUCT = 2500 };

/** Wilcoxon's signed-rank test of at least one difference, that test inverted, and the Hodges-Lehmann estimate. */
struct pfl_shift pfl_signed_rank(const double *sorted, size_t count, double level);
/** Whether so many differences can reach the level. */
bool pfl_signed_rank_reaches(size_t count, double level);

/** Two sorted samples, of at least one value each. */
struct pfl_two_samples {
    const double *before, *after;
    size_t before_count, after_count;
};

/** The Mann-Whitney test, that test inverted, and the Hodges-Lehmann shift. */
struct pfl_shift pfl_rank_sum(struct pfl_two_samples samples, double level);
/** The same test alone. */
double pfl_rank_sum_p(struct pfl_two_samples samples);
/** The lowest p that samples of these sizes can give. */
double pfl_rank_sum_least_p(size_t before_count, size_t after_count);

/** The chance that a standard normal value lies further from 0 than `z`. */
double pfl_normal_tails(double z);
/** The distance from 0 at which that chance is `level` for Student's t. INFINITY degrees of freedom give the normal
 * one. */
double pfl_t_critical(double level, double freedom);

/** A mean difference that is ready for a t test. */
struct pfl_mean_difference {
    double mean, error, freedom;
};

/** Of at least two pairs. */
struct pfl_mean_difference pfl_paired_difference(const double *differences, size_t count);
/** By Welch, of at least two values on each side. They need not be sorted. */
struct pfl_mean_difference pfl_welch_difference(struct pfl_two_samples samples);
/** By Student, with one variance for both, of at least three values in all. They need not be sorted. */
struct pfl_mean_difference pfl_pooled_difference(struct pfl_two_samples samples);
double pfl_t_test(struct pfl_mean_difference difference);

/** Holm's method: the level at which each of `count` tests is made, so that `level` holds for all together. */
MUST_USE pfl_error *pfl_holm_levels(const double *p, size_t count, double level, double *out);
