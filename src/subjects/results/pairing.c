#include "subjects/results/pairing.h"

#include "base/units.h"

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

double pfl_pairing_factor(const struct pfl_pairing *pairing)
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
    if ((!paired || was_skipped(candidate)) && has_figures(baseline) != has_figures(candidate))
        return has_figures(baseline) ? "missing" : "new";
    if (!has_figures(baseline) || !has_figures(candidate))
        return was_skipped(baseline) || was_skipped(candidate) ? "skipped" : "too_few";
    if (pairing->baseline_cell->left_running.at || pairing->candidate_cell->left_running.at)
        return "left_running";
    if (isnan(pfl_pairing_factor(pairing)) || baseline->has_other_unit || candidate->has_other_unit)
        return "other_unit";
    if (pfl_cell_is_unclear(pairing->baseline_cell) || (baseline->about.unclear && !pairing->decides))
        return "unclear";
    return (baseline->values.count && candidate->values.count) || goes_by_file(pairing) ? NULL : "summary_only";
}

static struct pfl_two_samples take_pairs(const struct pfl_pairing *pairing, double *before, double *after)
{
    const struct pfl_result *baseline = pairing->baseline, *candidate = pairing->candidate;
    size_t pairs = 0;
    for (size_t i = 0, j = 0; i < baseline->rounds.count && j < candidate->rounds.count;) {
        int order = ORDER(baseline->rounds.at[i].round, candidate->rounds.at[j].round);
        before[pairs] = baseline->rounds.at[i].value;
        after[pairs] = candidate->rounds.at[j].value;
        pairs += order == 0;
        i += order <= 0;
        j += order >= 0;
    }
    return (struct pfl_two_samples){before, after, pairs, pairs};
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

// Sizes and counts that never vary do not drift either. A time that never varies has only been rounded.
static bool can_drift(const struct pfl_pairing *pairing, const struct pfl_test_input *input)
{
    const struct benchmark_series_row *about = &pairing->baseline->about;
    enum pfl_quantity quantity = pfl_quantity_of(about->metric, about->unit);
    return !input->is_exact && !(is_constant(input->samples) && (quantity == PFL_MEMORY || quantity == PFL_OTHER_COST));
}

// Repeats within one process share its luck, so where there are enough files, each counts once.
pfl_error *pfl_take_test_input(const struct pfl_comparison_plan *plan, const struct pfl_pairing *pairing,
                               struct pfl_test_input *out)
{
    *out = (struct pfl_test_input){find_reason(pairing, plan->paired)};
    if (out->reason)
        return NULL;
    const struct pfl_result *baseline = pairing->baseline, *candidate = pairing->candidate;
    out->by_file = !plan->paired && goes_by_file(pairing);
    size_t before_count = out->by_file ? baseline->file_medians.count : baseline->values.count;
    size_t after_count = out->by_file ? candidate->file_medians.count : candidate->values.count;
    TRY(ALLOCATE(out->values, before_count + after_count));
    double *before = out->values, *after = before + before_count, factor = pfl_pairing_factor(pairing);
    if (plan->paired) {
        out->samples = take_pairs(pairing, before, after);
        return NULL;
    }
    out->samples = (struct pfl_two_samples){before, after, before_count, after_count};
    if (out->by_file) {
        memcpy(before, baseline->file_medians.at, before_count * sizeof *before);
        for (size_t i = 0; i < after_count; i++)
            after[i] = candidate->file_medians.at[i] * factor;
    } else {
        TRY(take_runs(baseline, 1, before, &out->samples.before_count));
        TRY(take_runs(candidate, factor, after, &out->samples.after_count));
    }
    out->is_exact = (baseline->about.exact || candidate->about.exact) && is_constant(out->samples);
    out->allows_drift = !plan->criteria.has_threshold && can_drift(pairing, out) &&
                        plan->usual_threshold < PFL_DRIFT_ALLOWANCE &&
                        MIN(baseline->file_medians.count, candidate->file_medians.count) == 1;
    if (!out->by_file && !out->is_exact && MIN(out->samples.before_count, out->samples.after_count) < 2)
        out->reason = "too_few";
    return NULL;
}

bool pfl_pairing_is_gated(const struct pfl_pairing *pairing, bool paired)
{
    bool has_baseline = has_figures(pairing->baseline) || paired || has_failed(pairing->baseline_cell);
    return pairing->gated && (has_baseline || has_failed(pairing->candidate_cell));
}
