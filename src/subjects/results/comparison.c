#include "subjects/results/comparison.h"

#include "base/units.h"
#include "subjects/results/caveats.h"
#include "subjects/results/tables.h"

/** A pairing on its way to a row. */
struct test {
    const struct pfl_pairing *pairing;
    const char *reason;
    double *values; /**< The baseline's, then the candidate's in the same unit. */
    struct pfl_two_samples samples;
    bool by_file, allows_drift;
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
        free(tests->at[i].values);
    free(tests->at);
}

/** With fewer files on the two sides together, their spread says too little. */
enum { FEWEST_FILES = 4 };

static bool has_failed(const struct pfl_result_cell *cell)
{
    return cell && cell->failed;
}

static bool has_figures(const struct pfl_result *result)
{
    return result && result->file_medians.count && !isnan(pfl_result_median(result));
}

// It has said why it gave nothing, and has not failed.
static bool was_skipped(const struct pfl_result *result)
{
    return result && result->about.error.at && !has_figures(result);
}

static double factor_of(const struct pfl_pairing *pairing)
{
    return pairing->baseline && pairing->candidate
               ? pfl_unit_factor(pairing->candidate->about.unit, pairing->baseline->about.unit)
               : 1;
}

static bool goes_by_file(const struct pfl_pairing *pairing)
{
    return pairing->baseline->file_medians.count + pairing->candidate->file_medians.count >= FEWEST_FILES;
}

static const char *find_reason(const struct pfl_pairing *pairing, bool paired)
{
    const struct pfl_result *baseline = pairing->baseline, *candidate = pairing->candidate;
    if (has_failed(pairing->candidate_cell))
        return "failed";
    if (has_failed(pairing->baseline_cell))
        return "baseline_failed";
    if (!paired && has_figures(baseline) != has_figures(candidate))
        return has_figures(baseline) ? "missing" : "new";
    if (!has_figures(baseline) || !has_figures(candidate))
        return was_skipped(baseline) || was_skipped(candidate) ? "skipped" : "too_few";
    if (pairing->baseline_cell->left_running.at || pairing->candidate_cell->left_running.at)
        return "left_running";
    if (isnan(factor_of(pairing)) || baseline->has_other_unit || candidate->has_other_unit)
        return "other_unit";
    if (pfl_cell_is_unclear(pairing->baseline_cell) || (baseline->about.unclear && !pairing->decides))
        return "unclear";
    return (baseline->values.count && candidate->values.count) || goes_by_file(pairing) ? NULL : "summary_only";
}

static void take_pairs(struct test *test, double *before, double *after)
{
    const struct pfl_result *baseline = test->pairing->baseline, *candidate = test->pairing->candidate;
    size_t pairs = 0;
    for (size_t i = 0, j = 0; i < baseline->rounds.count && j < candidate->rounds.count;) {
        int order = ORDER(baseline->rounds.at[i].round, candidate->rounds.at[j].round);
        before[pairs] = baseline->rounds.at[i].value;
        after[pairs] = candidate->rounds.at[j].value;
        pairs += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    test->samples = (struct pfl_two_samples){before, after, pairs, pairs};
}

// The values of one run are not independent, so a run counts once.
static pfl_error *take_runs(const struct pfl_result *result, double factor, double *out, size_t *count)
{
    size_t in_rounds = 0;
    for (size_t i = 0; i < result->rounds.count; i++)
        in_rounds += result->rounds.at[i].count;
    bool by_round = in_rounds == result->values.count && result->rounds.count < in_rounds;
    *count = by_round ? result->rounds.count : result->values.count;
    for (size_t i = 0; i < *count; i++)
        out[i] = (by_round ? result->rounds.at[i].value : result->values.at[i]) * factor;
    return by_round ? pfl_sort_values(out, *count) : NULL;
}

static bool is_constant(struct pfl_two_samples of)
{
    return of.before[0] == of.before[of.before_count - 1] && of.after[0] == of.after[of.after_count - 1];
}

static bool is_exact(const struct test *test)
{
    return (test->pairing->baseline->about.exact || test->pairing->candidate->about.exact) &&
           is_constant(test->samples);
}

// Sizes and counts that never vary do not drift either. A time that never varies has only been rounded.
static bool can_drift(const struct test *test)
{
    const struct benchmark_series_row *about = &test->pairing->baseline->about;
    enum pfl_quantity quantity = pfl_quantity_of(about->metric, about->unit);
    return !is_exact(test) && !(is_constant(test->samples) && (quantity == PFL_MEMORY || quantity == PFL_OTHER_COST));
}

// Repeats within one process share its luck, so where there are enough files, each counts once.
static pfl_error *take_samples(struct test *test, const struct pfl_comparing *comparing)
{
    const struct pfl_result *baseline = test->pairing->baseline, *candidate = test->pairing->candidate;
    test->by_file = !comparing->paired && goes_by_file(test->pairing);
    size_t before_count = test->by_file ? baseline->file_medians.count : baseline->values.count;
    size_t after_count = test->by_file ? candidate->file_medians.count : candidate->values.count;
    TRY(ALLOCATE(test->values, before_count + after_count));
    double *before = test->values, *after = before + before_count, factor = factor_of(test->pairing);
    if (comparing->paired) {
        take_pairs(test, before, after);
        return NULL;
    }
    test->samples = (struct pfl_two_samples){before, after, before_count, after_count};
    if (test->by_file) {
        memcpy(before, baseline->file_medians.at, before_count * sizeof *before);
        for (size_t i = 0; i < after_count; i++)
            after[i] = candidate->file_medians.at[i] * factor;
    } else {
        TRY(take_runs(baseline, 1, before, &test->samples.before_count));
        TRY(take_runs(candidate, factor, after, &test->samples.after_count));
    }
    test->allows_drift = !comparing->criteria.has_threshold && can_drift(test) &&
                         comparing->usual_threshold < PFL_DRIFT_ALLOWANCE &&
                         MIN(baseline->file_medians.count, candidate->file_medians.count) == 1;
    if (!test->by_file && !is_exact(test) && MIN(test->samples.before_count, test->samples.after_count) < 2)
        test->reason = "too_few";
    return NULL;
}

static bool is_tested_among(const struct test *test, bool gated)
{
    return !test->reason && test->pairing->gated == gated && !is_exact(test);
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
        TRY(pfl_samples_p(family.at[i]->samples, &(struct pfl_judging){.comparisons = *count}, &p[i]));
    }
    double *levels = p + family.count;
    TRY(pfl_holm_levels(p, family.count, PFL_FALSE_ALARMS, levels));
    for (size_t i = 0; i < family.count; i++)
        family.at[i]->level = levels[i];
    return NULL;
}

static double threshold_of(const struct pfl_comparing *comparing, const struct test *test)
{
    return comparing->criteria.has_threshold ? comparing->criteria.threshold
           : test->allows_drift              ? PFL_DRIFT_ALLOWANCE
                                             : comparing->usual_threshold;
}

static double median_of(const struct test *test, const struct pfl_result *result)
{
    if (!result)
        return NAN;
    return test->by_file ? pfl_quantile(result->file_medians.at, result->file_medians.count, 0.5)
                         : pfl_result_median(result);
}

// Without a verdict there is still a figure, where the two sides measured the same thing.
static double plain_change(const struct test *test)
{
    const struct pfl_pairing *pairing = test->pairing;
    bool has_figure = strcmp(test->reason, "summary_only") == 0 || strcmp(test->reason, "unclear") == 0 ||
                      (strcmp(test->reason, "too_few") == 0 && test->values);
    if (!has_figure)
        return NAN;
    return pfl_judge_exact(median_of(test, pairing->baseline), median_of(test, pairing->candidate) * factor_of(pairing),
                           &(struct pfl_judging){0})
        .change;
}

static pfl_error *judge(struct test *test, bool paired, struct pfl_judging judging)
{
    const struct pfl_pairing *pairing = test->pairing;
    struct pfl_two_samples *of = &test->samples;
    test->found = (struct pfl_judgement){PFL_NO_VERDICT, NAN, NAN, NAN, 0, NAN, NAN};
    if (test->reason) {
        test->found.change = plain_change(test);
        return NULL;
    }
    judging.higher_is_better = pairing->baseline->about.higher_is_better;
    if (paired) {
        TRY(pfl_judge_rounds(of->before, of->after, of->before_count, &judging, &test->found));
        of->before_count = of->after_count = test->found.rounds;
    } else if (is_exact(test)) {
        test->found = pfl_judge_exact(of->before[0], of->after[0], &judging);
    } else {
        TRY(pfl_judge_samples(*of, test->level, &judging, &test->found));
    }
    if (test->found.verdict == PFL_NO_VERDICT || test->found.may_be_far_worse)
        test->reason = "too_few";
    // A metric that --gate names without a direction is a cost. But if it is a rate, a fall must not pass as good news.
    if (pairing->baseline->about.unclear && test->found.verdict == PFL_FASTER)
        test->reason = "unclear";
    test->found.verdict = test->reason ? PFL_NO_VERDICT : test->found.verdict;
    return NULL;
}

static struct comparison_row row_of(const struct pfl_comparing *comparing, const struct test *test)
{
    const struct pfl_pairing *pairing = test->pairing;
    struct benchmark_series_row after =
        pairing->candidate ? pairing->candidate->about : (struct benchmark_series_row){0};
    struct benchmark_series_row before = pairing->baseline ? pairing->baseline->about : after;
    after = pairing->candidate ? after : before;
    bool has_baseline = has_figures(pairing->baseline) || comparing->paired || has_failed(pairing->baseline_cell);
    return (struct comparison_row){
        .benchmark = after.benchmark,
        .config = after.config,
        .baseline_config = before.config,
        .metric = before.metric,
        .unit = before.unit,
        .gated = pairing->gated && (has_baseline || has_failed(pairing->candidate_cell)),
        .baseline = median_of(test, pairing->baseline),
        .candidate = median_of(test, pairing->candidate) * factor_of(pairing),
        .change = test->found.change,
        .low = test->found.low,
        .high = test->found.high,
        .verdict = pfl_cstr(pfl_verdict_name(test->found.verdict)),
        .reason = pfl_cstr(test->reason),
        .threshold = threshold_of(comparing, test),
        .level = test->found.level,
        .p_value = test->found.p,
        .paired = comparing->paired,
        .baseline_count = (int64_t)test->samples.before_count,
        .candidate_count = (int64_t)test->samples.after_count,
        .decides = pairing->decides,
        .higher_is_better = before.higher_is_better,
        .baseline_benchmark = before.benchmark,
        .by_file = test->by_file,
        .allows_drift = test->allows_drift,
    };
}

pfl_error *pfl_list_comparison(const struct pfl_comparing *comparing, struct pfl_table_set *out,
                               struct pfl_findings *findings)
{
    SCOPED(free_tests) struct tests tests = {0};
    TRY(ALLOCATE(tests.at, comparing->pairings.count));
    unsigned gated = 0;
    while (tests.count < comparing->pairings.count) {
        const struct pfl_pairing *pairing = &comparing->pairings.at[tests.count];
        struct test *test = &tests.at[tests.count++];
        *test = (struct test){pairing, find_reason(pairing, comparing->paired), .level = PFL_FALSE_ALARMS};
        gated += pairing->gated;
        if (!test->reason)
            TRY(take_samples(test, comparing));
    }
    unsigned others = gated;
    if (!comparing->paired) {
        TRY(correct_levels(comparing->job, tests, true, &gated));
        TRY(correct_levels(comparing->job, tests, false, &others));
    }
    for (struct test *test = tests.at; test < tests.at + tests.count; test++) {
        TRY(pfl_job_check(comparing->job));
        TRY(judge(test, comparing->paired,
                  (struct pfl_judging){threshold_of(comparing, test), test->pairing->gated ? gated : others,
                                       comparing->fixed_rounds}));
        TRY(comparison_add(&out->of[TABLE_comparison], row_of(comparing, test)));
    }
    TRY(pfl_list_geometric_means(out));
    return pfl_examine_comparison(comparing, &out->of[TABLE_comparison], findings);
}
