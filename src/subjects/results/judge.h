// Turns measurements into verdicts. docs/comparing.md gives the method and its reasons.
#pragma once

#include "base/statistics.h"

#define PFL_DEFAULT_THRESHOLD 0.02
/** The threshold where each side is one process, or one block of runs: identical code drifts nearly this far. */
#define PFL_DRIFT_ALLOWANCE 0.10
/** The chance of any false alarm among all gated comparisons. */
#define PFL_FALSE_ALARMS 0.05

/** `slower` is the worse direction, whatever is measured. */
enum pfl_verdict { PFL_NO_VERDICT, PFL_SLOWER, PFL_FASTER, PFL_SAME, PFL_INCONCLUSIVE };

struct pfl_judging {
    double threshold;      /**< The least change that counts, as a fraction. */
    unsigned comparisons;  /**< How many are gated. */
    unsigned fixed_rounds; /**< The one look, if it was fixed beforehand; else 0. */
    bool higher_is_better;
};

/** Changes are fractions. What is unknown is NaN. */
struct pfl_judgement {
    enum pfl_verdict verdict;
    double change, low, high;
    size_t rounds; /**< How many were used. */
    double level, p;
    bool may_be_far_worse; /**< It is inconclusive, and cannot rule out a large slowdown. */
};

/** Judges interleaved rounds, given in their order. The first look that is sure stands, or else the last one. */
MUST_USE pfl_error *pfl_judge_rounds(const double *baseline, const double *candidate, size_t rounds,
                                     const struct pfl_judging *judging, struct pfl_judgement *out);

/** The next number of rounds after `rounds` at which a verdict can change, or 0 after the last look. */
size_t pfl_next_look(size_t rounds, const struct pfl_judging *judging);

/** The p of samples that were taken apart. There are at least three in all. */
MUST_USE pfl_error *pfl_samples_p(struct pfl_two_samples samples, const struct pfl_judging *judging, double *out);
/** Judges them, at a level that the caller has corrected. */
MUST_USE pfl_error *pfl_judge_samples(struct pfl_two_samples samples, double level, const struct pfl_judging *judging,
                                      struct pfl_judgement *out);

/** Judges two values that have no noise. */
struct pfl_judgement pfl_judge_exact(double baseline, double candidate, const struct pfl_judging *judging);

/** NULL for no verdict. */
const char *pfl_verdict_name(enum pfl_verdict verdict);
