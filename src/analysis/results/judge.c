#include "analysis/results/judge.h"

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

pfl_error *pfl_judge_samples(struct pfl_two_samples samples, double level, const struct pfl_judging *judging,
                             struct pfl_judgement *out)
{
    SCOPED_FREE double *logs = NULL;
    double base = pfl_quantile(samples.before, samples.before_count, 0.5);
    if (samples.before[0] > 0 && samples.after[0] > 0) {
        TRY(ALLOCATE(logs, samples.before_count + samples.after_count));
        for (size_t i = 0; i < samples.before_count; i++)
            logs[i] = log(samples.before[i]);
        for (size_t i = 0; i < samples.after_count; i++)
            logs[samples.before_count + i] = log(samples.after[i]);
        samples.before = logs;
        samples.after = logs + samples.before_count;
        base = NAN;
    }
    *out = judge_shift(pfl_rank_sum(samples, level), base, level, judging);
    return NULL;
}

struct pfl_judgement pfl_judge_exact(double baseline, double candidate, const struct pfl_judging *judging)
{
    double difference = candidate - baseline;
    return judge_shift((struct pfl_shift){difference, difference, difference, NAN}, baseline, 0, judging);
}
