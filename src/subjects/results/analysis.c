// What one result file says: the statistics of each series, and how each compares with its baseline.
#include "engine/study.h"
#include "import/labels.h"
#include "subjects/results/causes.h"
#include "subjects/results/findings.h"
#include "subjects/results/history.h"
#include "subjects/results/page/pages.h"
#include "subjects/results/profile_findings.h"
#include "subjects/results/subject.h"
#include "subjects/results/tables.h"
#include "subjects/results/verdicts.h"

#define JUDGED &TABLE_comparison, &TABLE_geometric_means, &TABLE_findings
#define COMBINED &TABLE_history, &TABLE_steps
#define REPORTED \
    &TABLE_measurements, &TABLE_benchmarks, &TABLE_comparison, &TABLE_geometric_means, &TABLE_causes, COMBINED

/** A result file has one partition, so there is one worker. */
struct results {
    struct pfl_study *study;
    struct pfl_result_set set;
    bool keeps_names;
};

static pfl_error *create(struct pfl_study *study, void **state)
{
    struct results *results;
    TRY(ALLOCATE(results, 1));
    *state = results;
    results->study = study;
    pfl_result_set_init(&results->set, pfl_criteria_of(study->questions->gate, study->questions->threshold_percent));
    results->keeps_names = pfl_study_wants(study, TABLE_measurements) && !study->questions->for_page;
    study->request.columns[TABLE_measurements] |= results->keeps_names
                                                      ? PFL_ALL_COLUMNS
                                                      : PFL_BIT(measurements_series) | PFL_BIT(measurements_round) |
                                                            PFL_BIT(measurements_value) | PFL_BIT(measurements_ok);
    study->request.columns[TABLE_benchmark_series] = study->request.columns[TABLE_benchmark_profiles] = PFL_ALL_COLUMNS;
    return NULL;
}

static pfl_error *take(void *state, unsigned worker, const struct pfl_batch *batch)
{
    const struct results *results = state;
    pfl_table table = batch->schema->table;
    bool is_ours = table == TABLE_measurements || table == TABLE_benchmark_series || table == TABLE_benchmark_profiles;
    return is_ours ? pfl_batch_append(results->study->out->of[table], batch) : NULL;
}

static pfl_error *compare_with_baselines(struct pfl_result_set *set, struct pfl_study *study)
{
    double threshold = pfl_label_number(pfl_metadata_value(study->out, "threshold"));
    double rounds = pfl_label_number(pfl_metadata_value(study->out, "fixed_rounds"));
    struct pfl_str harness = pfl_metadata_value(study->out, "harness");
    bool paired = pfl_is_interleaved(study->out);
    SCOPED(pfl_comparison_plan_free)
    struct pfl_comparison_plan plan = {.criteria = set->criteria,
                                       .usual_threshold = paired && threshold >= 0 ? threshold : PFL_DEFAULT_THRESHOLD,
                                       .is_printed = pfl_str_is(harness, "stdout"),
                                       .paired = paired,
                                       .job = study->job,
                                       .fixed_rounds = rounds >= 1 && rounds < UINT32_MAX ? (unsigned)rounds : 0};
    for (size_t i = 0; i < set->results.count; i++) {
        const struct pfl_result *result = &set->results.at[i];
        if (result->about.baseline == PFL_NONE)
            continue;
        const struct pfl_result *baseline = &set->results.at[result->about.baseline];
        const struct pfl_result_cell *cell = &set->cells.at[result->cell];
        bool gated = pfl_cell_is_unclear(cell) || (result->about.decides && (cell->is_gated || !cell->has_choice));
        TRY(VEC_PUSH(&plan.pairings, (struct pfl_pairing){baseline, result, &set->cells.at[baseline->cell], cell,
                                                          result->about.decides, gated}));
    }
    TRY(pfl_list_comparison(&plan, study->out, &study->findings));
    TRY(pfl_examine_harness(set, harness, &study->findings));
    TRY(pfl_examine_cells(set, "", &study->findings));
    return pfl_examine_passed_over(study->trace, &study->findings);
}

// A harness has profiles, but only its benchmarks have results. Their configuration tells its baseline.
static const struct pfl_profiles *find_baseline(struct pfl_result_set *set, const struct pfl_profiles *profiles)
{
    const struct pfl_result_cell *cell = pfl_cell_named(set, profiles->benchmark, profiles->config);
    const struct pfl_result *result = pfl_find_result(set, cell, (struct pfl_str){0});
    for (size_t i = 0; !cell && !result && i < set->results.count; i++)
        if (set->results.at[i].about.baseline != PFL_NONE &&
            pfl_str_order(set->results.at[i].about.config, profiles->config) == 0)
            result = &set->results.at[i];
    if (!result || result->about.baseline == PFL_NONE)
        return NULL;
    return pfl_find_profiles(set, profiles->benchmark, set->results.at[result->about.baseline].about.config,
                             profiles->metric);
}

// What the timed runs gave for the metric of some profiles, or NaN.
static double measured_for(struct pfl_result_set *set, const struct pfl_profiles *profiles)
{
    const struct pfl_result *result =
        pfl_find_result(set, pfl_cell_named(set, profiles->benchmark, profiles->config), profiles->metric);
    return result && pfl_str_order(result->about.unit, profiles->unit) == 0 ? pfl_result_median(result) : NAN;
}

static pfl_error *explain(struct pfl_result_set *set, const struct pfl_study *study)
{
    for (size_t i = 0; i < set->profiles.count; i++) {
        const struct pfl_profiles *profiles = &set->profiles.at[i];
        const struct pfl_profiles *baseline = find_baseline(set, profiles);
        if (!baseline)
            continue;
        const double measured[] = {measured_for(set, baseline), measured_for(set, profiles)};
        bool adds_up = !isnan(measured[0] + measured[1]);
        TRY(pfl_list_causes(baseline, profiles, true, adds_up ? measured : NULL, study->questions->most_rows,
                            study->out->of[TABLE_causes]));
    }
    return NULL;
}

static pfl_error *finish(void *state)
{
    struct results *results = state;
    struct pfl_study *study = results->study;
    if (pfl_study_wants(study, TABLE_benchmark_series)) // The caller gathers several sources itself.
        return NULL;
    TRY(pfl_result_set_add(&results->set, study->out, (struct pfl_str){0}));
    if (!results->keeps_names)
        pfl_batch_free(study->out->of[TABLE_measurements]);
    TRY(pfl_result_set_finish(&results->set));
    TRY(pfl_result_set_list(&results->set, study->out->of[TABLE_benchmarks]));
    if (pfl_tables_have_any(study->questions->tables, PFL_LIST(JUDGED)))
        TRY(compare_with_baselines(&results->set, study));
    TRY(pfl_examine_profiles(&results->set, NULL, &study->findings));
    return pfl_study_wants(study, TABLE_causes) ? explain(&results->set, study) : NULL;
}

static pfl_error *combine(void **combined, void *state)
{
    const struct results *results = state;
    const struct pfl_study *study = results->study;
    return study->among > 1 && pfl_tables_have_any(study->questions->tables, PFL_LIST(COMBINED))
               ? pfl_history_add(combined, study->out, study->source->input.path[study->source->input_size] != 0,
                                 &results->set)
               : NULL;
}

static void destroy(void *state)
{
    pfl_result_set_free(&((struct results *)state)->set);
    free(state);
}

const struct pfl_analysis pfl_results_analysis = {
    .needs = PFL_LIST(&TABLE_measurements),
    .gives = PFL_LIST(REPORTED, &TABLE_findings, &TABLE_benchmark_series),
    .reported = PFL_LIST(REPORTED, &TABLE_metadata),
    .main_table = &TABLE_benchmarks,
    .create = create,
    .take = take,
    .finish = finish,
    .destroy = destroy,
    .combine = combine,
    .conclude = pfl_history_list,
    .destroy_combined = pfl_history_destroy,
    .write_pages = pfl_write_result_pages,
};
