#include "subjects/results/verdicts.h"

#include "subjects/results/findings.h"
#include "subjects/results/means.h"
#include "subjects/results/tables.h"

/** A pairing on its way to a row. */
struct test {
    const struct pfl_pairing *pairing;
    struct pfl_test_input input;
    double level;
    struct pfl_judgement found;
};

struct tests {
    struct test *at;
    size_t count;
};

static void free_tests(struct tests *tests)
{
    for (size_t i = 0; i < tests->count; i++)
        free(tests->at[i].input.values);
    free(tests->at);
}

static bool is_tested_among(const struct test *test, bool gated)
{
    return !test->input.reason && test->pairing->gated == gated && !test->input.is_exact;
}

// The gated comparisons share one chance of a false alarm, and the others another. `*count` is how many they are.
static pfl_error *correct_levels(const struct pfl_job *job, struct tests tests, bool gated, unsigned *count)
{
    SCOPED_VEC VEC(struct test *) family = {0};
    for (struct test *test = tests.at; test < tests.at + tests.count; test++)
        if (is_tested_among(test, gated))
            TRY(VEC_PUSH(&family, test));
    *count = (unsigned)family.count;
    SCOPED_FREE double *p = NULL;
    TRY(ALLOCATE(p, 2 * family.count));
    for (size_t i = 0; i < family.count; i++) {
        TRY(pfl_job_check(job));
        TRY(pfl_samples_p(family.at[i]->input.samples, &(struct pfl_judging){.comparisons = *count}, &p[i]));
    }
    double *levels = p + family.count;
    TRY(pfl_holm_levels(p, family.count, PFL_FALSE_ALARMS, levels));
    for (size_t i = 0; i < family.count; i++)
        family.at[i]->level = levels[i];
    return NULL;
}

static double threshold_of(const struct pfl_comparison_plan *plan, const struct test *test)
{
    return plan->criteria.has_threshold ? plan->criteria.threshold
           : test->input.allows_drift   ? PFL_DRIFT_ALLOWANCE
                                        : plan->usual_threshold;
}

static double median_of(const struct test *test, const struct pfl_result *result)
{
    if (!result)
        return NAN;
    return test->input.by_file ? pfl_quantile(result->file_medians.at, result->file_medians.count, 0.5)
                               : pfl_result_median(result);
}

// Without a verdict there is still a figure, where the two sides measured the same thing.
static double plain_change(const struct test *test)
{
    const struct pfl_pairing *pairing = test->pairing;
    bool has_figure = strcmp(test->input.reason, "summary_only") == 0 || strcmp(test->input.reason, "unclear") == 0 ||
                      (strcmp(test->input.reason, "too_few") == 0 && test->input.values);
    if (!has_figure)
        return NAN;
    return pfl_judge_exact(median_of(test, pairing->baseline),
                           median_of(test, pairing->candidate) * pfl_pairing_factor(pairing), &(struct pfl_judging){0})
        .change;
}

static pfl_error *judge(struct test *test, bool paired, struct pfl_judging judging)
{
    const struct pfl_pairing *pairing = test->pairing;
    struct pfl_two_samples *of = &test->input.samples;
    test->found = (struct pfl_judgement){PFL_NO_VERDICT, NAN, NAN, NAN, 0, NAN, NAN};
    if (test->input.reason) {
        test->found.change = plain_change(test);
        return NULL;
    }
    judging.higher_is_better = pairing->baseline->about.higher_is_better;
    if (paired) {
        TRY(pfl_judge_rounds(of->before, of->after, of->before_count, &judging, &test->found));
        of->before_count = of->after_count = test->found.rounds;
    } else if (test->input.is_exact) {
        test->found = pfl_judge_exact(of->before[0], of->after[0], &judging);
    } else {
        TRY(pfl_judge_samples(*of, test->level, &judging, &test->found));
    }
    if (test->found.verdict == PFL_NO_VERDICT || test->found.may_be_far_worse)
        test->input.reason = "too_few";
    // A deciding metric without a direction is taken for a cost. But if it is a rate, a fall must not pass as good
    // news.
    if (pairing->baseline->about.unclear && test->found.verdict == PFL_FASTER)
        test->input.reason = "unclear";
    test->found.verdict = test->input.reason ? PFL_NO_VERDICT : test->found.verdict;
    return NULL;
}

static struct comparison_row row_of(const struct pfl_comparison_plan *plan, const struct test *test)
{
    const struct pfl_pairing *pairing = test->pairing;
    struct benchmark_series_row after =
        pairing->candidate ? pairing->candidate->about : (struct benchmark_series_row){0};
    struct benchmark_series_row before = pairing->baseline ? pairing->baseline->about : after;
    after = pairing->candidate ? after : before;
    return (struct comparison_row){
        .benchmark = after.benchmark,
        .config = after.config,
        .baseline_config = before.config,
        .metric = before.metric,
        .unit = before.unit,
        .gated = pfl_pairing_is_gated(pairing, plan->paired),
        .baseline = median_of(test, pairing->baseline),
        .candidate = median_of(test, pairing->candidate) * pfl_pairing_factor(pairing),
        .change = test->found.change,
        .low = test->found.low,
        .high = test->found.high,
        .verdict = pfl_cstr(pfl_verdict_name(test->found.verdict)),
        .reason = pfl_cstr(test->input.reason),
        .threshold = threshold_of(plan, test),
        .level = test->found.level,
        .p_value = test->found.p,
        .paired = plan->paired,
        .baseline_count = (int64_t)test->input.samples.before_count,
        .candidate_count = (int64_t)test->input.samples.after_count,
        .decides = pairing->decides,
        .higher_is_better = before.higher_is_better,
        .baseline_benchmark = before.benchmark,
        .by_file = test->input.by_file,
        .allows_drift = test->input.allows_drift,
    };
}

pfl_error *pfl_list_comparison(const struct pfl_comparison_plan *plan, struct pfl_table_set *out,
                               struct pfl_findings *findings)
{
    SCOPED(free_tests) struct tests tests = {0};
    TRY(ALLOCATE(tests.at, plan->pairings.count));
    unsigned gated = 0;
    while (tests.count < plan->pairings.count) {
        const struct pfl_pairing *pairing = &plan->pairings.at[tests.count];
        struct test *test = &tests.at[tests.count++];
        *test = (struct test){pairing, .level = PFL_FALSE_ALARMS};
        gated += pairing->gated;
        TRY(pfl_take_test_input(plan, pairing, &test->input));
    }
    unsigned others = gated;
    if (!plan->paired) {
        TRY(correct_levels(plan->job, tests, true, &gated));
        TRY(correct_levels(plan->job, tests, false, &others));
    }
    for (struct test *test = tests.at; test < tests.at + tests.count; test++) {
        TRY(pfl_job_check(plan->job));
        TRY(judge(
            test, plan->paired,
            (struct pfl_judging){threshold_of(plan, test), test->pairing->gated ? gated : others, plan->fixed_rounds}));
        TRY(comparison_add(out->of[TABLE_comparison], row_of(plan, test)));
    }
    TRY(pfl_list_geometric_means(out));
    return pfl_examine_comparison(plan, out->of[TABLE_comparison], findings);
}
