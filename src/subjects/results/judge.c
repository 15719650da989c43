#include "subjects/results/judge.h"

#include <math.h>

enum { FIRST_LOOK = 10, LOOKS = 6, LAST_LOOK = FIRST_LOOK << (LOOKS - 1) };

const char *pfl_verdict_name(enum pfl_verdict verdict)
{
    static const char *const names[] = {NULL, "slower", "faster", "same", "inconclusive"};
    return names[verdict];
}

static enum pfl_verdict verdict_of(const struct pfl_judgement *found, const struct pfl_judging *judging)
{
    double threshold = judging->threshold;
    if (isnan(found->low) || isnan(found->high))
        return PFL_NO_VERDICT;
    if ((found->low > 0 || found->high < 0) && fabs(found->change) >= threshold)
        return (found->change > 0) != judging->higher_is_better ? PFL_SLOWER : PFL_FASTER;
    return found->low >= -threshold && found->high <= threshold ? PFL_SAME : PFL_INCONCLUSIVE;
}

// `base` is what plain differences are a fraction of, or NaN for differences of logarithms.
static double as_change(double shift, double base)
{
    return isnan(base) ? expm1(shift) : shift == 0 ? 0 : shift / fabs(base);
}

static struct pfl_judgement judge_shift(struct pfl_shift shift, double base, double level,
                                        const struct pfl_judging *judging)
{
    struct pfl_judgement found = {.change = as_change(shift.estimate, base),
                                  .low = as_change(shift.low, base),
                                  .high = as_change(shift.high, base),
                                  .level = isnan(shift.low) ? NAN : level,
                                  .p = shift.p};
    found.verdict = verdict_of(&found, judging);
    return found;
}

// How many times worse a change makes things: a doubled time and a halved rate both give 2.
static double worsening(double change, const struct pfl_judging *judging)
{
    return judging->higher_is_better ? 1 / fmax(1 + change, 0) : 1 + change;
}

// `alone` has the interval without any correction. A gate passes only if every comparison rules a large slowdown out,
// so the chance that it misses one is at most the level of each.
static bool may_be_far_worse(struct pfl_judgement alone, const struct pfl_judging *judging)
{
    double one = worsening(alone.low, judging), other = worsening(alone.high, judging);
    double counts = worsening(judging->higher_is_better ? -judging->threshold : judging->threshold, judging);
    return fmax(one, other) >= fmax(2, counts) || fmin(one, other) > fmax(1 + PFL_DRIFT_ALLOWANCE, counts);
}

static double level_of_looks(const struct pfl_judging *judging)
{
    return PFL_FALSE_ALARMS / ((double)MAX(judging->comparisons, 1) * (judging->fixed_rounds ? 1 : LOOKS));
}

size_t pfl_next_look(size_t rounds, const struct pfl_judging *judging)
{
    if (judging->fixed_rounds)
        return rounds < judging->fixed_rounds ? judging->fixed_rounds : 0;
    for (size_t look = FIRST_LOOK; look <= LAST_LOOK; look *= 2)
        if (look > rounds && pfl_signed_rank_reaches(look, level_of_looks(judging)))
            return look;
    return 0;
}

static pfl_error *look_at(const double *baseline, const double *candidate, size_t rounds, double level,
                          const struct pfl_judging *judging, struct pfl_judgement *out)
{
    SCOPED_FREE double *values = NULL;
    TRY(ALLOCATE(values, rounds));
    bool positive = true;
    for (size_t i = 0; i < rounds; i++)
        positive &= baseline[i] > 0 && candidate[i] > 0;
    double base = NAN;
    if (!positive) {
        memcpy(values, baseline, rounds * sizeof *values);
        TRY(pfl_sort_values(values, rounds));
        base = pfl_quantile(values, rounds, 0.5);
    }
    for (size_t i = 0; i < rounds; i++)
        values[i] = positive ? log(candidate[i] / baseline[i]) : candidate[i] - baseline[i];
    TRY(pfl_sort_values(values, rounds));
    struct pfl_shift shift = pfl_signed_rank(values, rounds, isnan(level) ? PFL_FALSE_ALARMS : level);
    if (isnan(level))
        shift.low = shift.high = shift.p = NAN;
    *out = judge_shift(shift, base, level, judging);
    out->rounds = rounds;
    out->may_be_far_worse =
        out->verdict == PFL_INCONCLUSIVE &&
        may_be_far_worse(judge_shift(pfl_signed_rank(values, rounds, PFL_FALSE_ALARMS), base, level, judging), judging);
    return NULL;
}

pfl_error *pfl_judge_rounds(const double *baseline, const double *candidate, size_t rounds,
                            const struct pfl_judging *judging, struct pfl_judgement *out)
{
    *out = (struct pfl_judgement){PFL_NO_VERDICT, NAN, NAN, NAN, 0, NAN, NAN};
    size_t look = pfl_next_look(0, judging);
    if (!look || look > rounds)
        return rounds ? look_at(baseline, candidate, rounds, NAN, judging, out) : NULL;
    do {
        TRY(look_at(baseline, candidate, look, level_of_looks(judging), judging, out));
        look = pfl_next_look(look, judging);
    } while (out->verdict == PFL_INCONCLUSIVE && look && look <= rounds);
    return NULL;
}

// The rank test is robust, but its least p depends on the sizes alone. It is used where it can reach the level even if
// a few values of the two sides change places. Smaller samples get Student's t, which uses the size of the change.
static bool suits_ranks(struct pfl_two_samples samples, const struct pfl_judging *judging)
{
    enum { ORDERS_REJECTED = 4 };
    return pfl_rank_sum_least_p(samples.before_count, samples.after_count) * ORDERS_REJECTED <=
           PFL_FALSE_ALARMS / MAX(judging->comparisons, 1);
}

static struct pfl_shift find_shift(struct pfl_two_samples samples, double level, const struct pfl_judging *judging)
{
    if (suits_ranks(samples, judging))
        return pfl_rank_sum(samples, level);
    struct pfl_mean_difference difference = pfl_pooled_difference(samples);
    double margin = pfl_t_critical(level, difference.freedom) * difference.error;
    return (struct pfl_shift){difference.mean, difference.mean - margin, difference.mean + margin,
                              pfl_t_test(difference)};
}

// If all values are above 0, `*samples` become their logarithms, which lie in `*logs`.
static pfl_error *take_logarithms(struct pfl_two_samples *samples, double **logs)
{
    if (samples->before[0] <= 0 || samples->after[0] <= 0)
        return NULL;
    TRY(ALLOCATE(*logs, samples->before_count + samples->after_count));
    for (size_t i = 0; i < samples->before_count; i++)
        (*logs)[i] = log(samples->before[i]);
    for (size_t i = 0; i < samples->after_count; i++)
        (*logs)[samples->before_count + i] = log(samples->after[i]);
    samples->before = *logs;
    samples->after = *logs + samples->before_count;
    return NULL;
}

pfl_error *pfl_samples_p(struct pfl_two_samples samples, const struct pfl_judging *judging, double *out)
{
    if (suits_ranks(samples, judging)) {
        *out = pfl_rank_sum_p(samples);
        return NULL;
    }
    SCOPED_FREE double *logs = NULL;
    TRY(take_logarithms(&samples, &logs));
    *out = pfl_t_test(pfl_pooled_difference(samples));
    return NULL;
}

pfl_error *pfl_judge_samples(struct pfl_two_samples samples, double level, const struct pfl_judging *judging,
                             struct pfl_judgement *out)
{
    SCOPED_FREE double *logs = NULL;
    double median = pfl_quantile(samples.before, samples.before_count, 0.5);
    TRY(take_logarithms(&samples, &logs));
    double base = logs ? NAN : median;
    *out = judge_shift(find_shift(samples, level, judging), base, level, judging);
    out->may_be_far_worse =
        out->verdict == PFL_INCONCLUSIVE &&
        may_be_far_worse(judge_shift(find_shift(samples, PFL_FALSE_ALARMS, judging), base, level, judging), judging);
    return NULL;
}

struct pfl_judgement pfl_judge_exact(double baseline, double candidate, const struct pfl_judging *judging)
{
    double difference = candidate - baseline;
    return judge_shift((struct pfl_shift){difference, difference, difference, NAN}, baseline, 0, judging);
}
