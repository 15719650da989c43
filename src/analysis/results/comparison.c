#include "analysis/results/comparison.h"

#include "base/units.h"

/** A pairing on its way to a row. */
struct test {
    const struct pfl_pairing *pairing;
    const char *reason;
    double *values; /**< The baseline's, then the candidate's in the same unit. */
    struct pfl_two_samples samples;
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

bool pfl_cell_failed(struct pfl_result_set *set, struct pfl_str benchmark, struct pfl_str config)
{
    const struct pfl_result *result = pfl_find_result(set, benchmark, config, (struct pfl_str){0});
    return result && result->failed;
}

static bool has_figures(const struct pfl_result *result)
{
    return result && !isnan(pfl_result_median(result));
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

static const char *find_reason(const struct pfl_pairing *pairing, bool paired)
{
    const struct pfl_result *baseline = pairing->baseline, *candidate = pairing->candidate;
    if (pairing->candidate_failed || (candidate && candidate->failed))
        return "failed";
    if (pairing->baseline_failed || (baseline && baseline->failed))
        return "baseline_failed";
    if (!paired && has_figures(baseline) != has_figures(candidate))
        return has_figures(baseline) ? "missing" : "new";
    if (!has_figures(baseline) || !has_figures(candidate))
        return was_skipped(baseline) || was_skipped(candidate) ? "skipped" : "too_few";
    if (isnan(factor_of(pairing)) || baseline->has_other_unit || candidate->has_other_unit)
        return "other_unit";
    return baseline->values.count && candidate->values.count ? NULL : "summary_only";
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

static pfl_error *take_samples(struct test *test, bool paired)
{
    const struct pfl_result *baseline = test->pairing->baseline, *candidate = test->pairing->candidate;
    TRY(ALLOCATE(test->values, baseline->values.count + candidate->values.count));
    double *before = test->values, *after = before + baseline->values.count;
    if (paired) {
        take_pairs(test, before, after);
        return NULL;
    }
    test->samples = (struct pfl_two_samples){before, after};
    TRY(take_runs(baseline, 1, before, &test->samples.before_count));
    return take_runs(candidate, factor_of(test->pairing), after, &test->samples.after_count);
}

static bool is_exact(const struct test *test)
{
    struct pfl_two_samples of = test->samples;
    return (test->pairing->baseline->about.exact || test->pairing->candidate->about.exact) &&
           of.before[0] == of.before[of.before_count - 1] && of.after[0] == of.after[of.after_count - 1];
}

// The gated comparisons share one chance of a false alarm, and the others another.
static pfl_error *correct_levels(const struct pfl_job *job, struct tests tests, bool gated)
{
    SCOPED_VEC VEC(struct test *) family = {0};
    SCOPED_VEC VEC(double) p = {0};
    for (struct test *test = tests.at; test < tests.at + tests.count; test++) {
        if (test->reason || test->pairing->gated != gated || is_exact(test) ||
            pfl_rank_sum_least_p(test->samples.before_count, test->samples.after_count) > PFL_FALSE_ALARMS)
            continue;
        TRY(pfl_job_check(job));
        TRY(VEC_PUSH(&family, test));
        TRY(VEC_PUSH(&p, pfl_rank_sum_p(test->samples)));
    }
    SCOPED_FREE double *levels = NULL;
    TRY(ALLOCATE(levels, p.count));
    TRY(pfl_holm_levels(p.at, p.count, PFL_FALSE_ALARMS, levels));
    for (size_t i = 0; i < family.count; i++)
        family.at[i]->level = levels[i];
    return NULL;
}

static pfl_error *judge(struct test *test, bool paired, struct pfl_judging judging)
{
    const struct pfl_pairing *pairing = test->pairing;
    struct pfl_two_samples *of = &test->samples;
    test->found = (struct pfl_judgement){PFL_NO_VERDICT, NAN, NAN, NAN, 0, NAN, NAN};
    if (test->reason && strcmp(test->reason, "summary_only") == 0)
        test->found.change = pfl_judge_exact(pfl_result_median(pairing->baseline),
                                             pfl_result_median(pairing->candidate) * factor_of(pairing), &judging)
                                 .change;
    if (test->reason)
        return NULL;
    judging.higher_is_better = pairing->baseline->about.higher_is_better;
    if (paired) {
        TRY(pfl_judge_rounds(of->before, of->after, of->before_count, &judging, &test->found));
        of->before_count = of->after_count = test->found.rounds;
    } else if (is_exact(test)) {
        test->found = pfl_judge_exact(of->before[0], of->after[0], &judging);
    } else {
        TRY(pfl_judge_samples(*of, test->level, &judging, &test->found));
    }
    test->reason = test->found.verdict == PFL_NO_VERDICT ? "too_few" : NULL;
    return NULL;
}

static struct comparison_row row_of(const struct pfl_comparing *comparing, const struct test *test)
{
    const struct pfl_pairing *pairing = test->pairing;
    struct benchmark_series_row after =
        pairing->candidate ? pairing->candidate->about : (struct benchmark_series_row){0};
    struct benchmark_series_row before = pairing->baseline ? pairing->baseline->about : after;
    after = pairing->candidate ? after : before;
    bool has_baseline = has_figures(pairing->baseline) || comparing->paired || pairing->baseline_failed;
    return (struct comparison_row){
        .benchmark = after.benchmark,
        .config = after.config,
        .baseline_config = before.config,
        .metric = before.metric,
        .unit = before.unit,
        .gated = pairing->gated && (has_baseline || pairing->candidate_failed),
        .baseline = pairing->baseline ? pfl_result_median(pairing->baseline) : NAN,
        .candidate = pairing->candidate ? pfl_result_median(pairing->candidate) * factor_of(pairing) : NAN,
        .change = test->found.change,
        .low = test->found.low,
        .high = test->found.high,
        .verdict = pfl_cstr(pfl_verdict_name(test->found.verdict)),
        .reason = pfl_cstr(test->reason),
        .threshold = comparing->threshold,
        .level = test->found.level,
        .p_value = test->found.p,
        .paired = comparing->paired,
        .baseline_count = (int64_t)test->samples.before_count,
        .candidate_count = (int64_t)test->samples.after_count,
        .decides = pairing->decides,
        .higher_is_better = before.higher_is_better,
        .baseline_benchmark = before.benchmark,
    };
}

static pfl_error *examine(const struct pfl_batch *comparison, struct pfl_findings *findings)
{
    bool unpaired = false, noisy = false, has_cpu = false;
    for (size_t i = 0; i < comparison->rows; i++) {
        struct comparison_row row = comparison_get(comparison, i);
        unpaired |= !row.paired && row.level > 0;
        noisy |= row.paired && row.gated && pfl_str_is(row.metric, "wall") && pfl_str_is(row.verdict, "inconclusive");
        has_cpu |= pfl_str_is(row.metric, "cpu");
    }
    SCOPED_BUFFER(message);
    if (unpaired) {
        pfl_puts(&message, "These runs were not interleaved, so drift of the machine cannot be told from a change. "
                           "`perfloom bench` interleaves them.");
        return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("unpaired"), .warning = true}, &message);
    }
    if (!noisy || !has_cpu)
        return NULL;
    pfl_puts(&message, "Wall time is too noisy for a verdict in these rounds. If the work is bound by the CPU, "
                       "--gate cpu needs fewer, but cannot see waiting.");
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("noisy_wall_time")}, &message);
}

pfl_error *pfl_list_comparison(const struct pfl_comparing *comparing, struct pfl_table_set *out,
                               struct pfl_findings *findings)
{
    SCOPED(free_tests) struct tests tests = {0};
    TRY(ALLOCATE(tests.at, comparing->pairings.count));
    struct pfl_judging judging = {comparing->threshold, 0, comparing->fixed_rounds};
    while (tests.count < comparing->pairings.count) {
        const struct pfl_pairing *pairing = &comparing->pairings.at[tests.count];
        struct test *test = &tests.at[tests.count++];
        *test = (struct test){pairing, find_reason(pairing, comparing->paired), .level = PFL_FALSE_ALARMS};
        judging.comparisons += pairing->gated;
        if (!test->reason)
            TRY(take_samples(test, comparing->paired));
    }
    if (!comparing->paired) {
        TRY(correct_levels(comparing->job, tests, true));
        TRY(correct_levels(comparing->job, tests, false));
    }
    for (size_t i = 0; i < tests.count; i++) {
        TRY(pfl_job_check(comparing->job));
        TRY(judge(&tests.at[i], comparing->paired, judging));
        TRY(comparison_add(&out->of[TABLE_comparison], row_of(comparing, &tests.at[i])));
    }
    TRY(pfl_list_geometric_means(out));
    return examine(&out->of[TABLE_comparison], findings);
}

unsigned pfl_outcomes_of(const struct pfl_batch *comparison)
{
    unsigned outcomes = 0;
    for (size_t i = 0; i < comparison->rows; i++) {
        struct comparison_row row = comparison_get(comparison, i);
        outcomes |= !row.gated                                ? 0
                    : pfl_str_is(row.verdict, "slower")       ? PFL_GOT_SLOWER
                    : pfl_str_is(row.verdict, "faster")       ? PFL_GOT_FASTER
                    : pfl_str_is(row.verdict, "same")         ? PFL_GOT_SAME
                    : pfl_str_is(row.verdict, "inconclusive") ? PFL_GOT_INCONCLUSIVE
                    : pfl_str_is(row.reason, "failed")        ? PFL_GOT_FAILED
                    : pfl_str_is(row.reason, "missing")       ? PFL_GOT_MISSING
                                                              : PFL_GOT_NO_VERDICT;
    }
    return outcomes;
}
