#include "subjects/results/compare.h"

#include "import/labels.h"
#include "subjects/results/elapsed.h"
#include "subjects/results/findings.h"
#include "subjects/results/match.h"
#include "subjects/results/profile_findings.h"
#include "subjects/results/profile_kinds.h"
#include "subjects/results/rates.h"
#include "subjects/results/tables.h"
#include "subjects/results/verdicts.h"

void pfl_compared_tables_free(struct pfl_compared_tables *compared)
{
    for (size_t i = 0; i < compared->sets.count; i++)
        pfl_table_set_free(&compared->sets.at[i]);
    free(compared->sets.at);
    pfl_runs_free(&compared->baseline_runs);
    pfl_runs_free(&compared->candidate_runs);
}

static pfl_error *label_source(struct pfl_batch *sources, const char *side_as_json)
{
    SCOPED(pfl_batch_free) struct pfl_batch old = *sources;
    *sources = pfl_batch_of(TABLE_sources, old.source, NULL);
    struct sources_row row = sources_get(&old, 0);
    SCOPED_BUFFER(labels);
    pfl_put_str(&labels, row.labels);
    pfl_labels_set(&labels, pfl_cstr("side"), pfl_cstr(side_as_json));
    TRY(pfl_buffer_check(&labels));
    row.labels = pfl_buffer_str(&labels);
    return sources_add(sources, row);
}

// The statistics of a whole side are listed with its first source. The findings of each have been merged.
static pfl_error *move_sources(struct pfl_side *side, const char *side_as_json, struct pfl_compared_tables *out)
{
    TRY(pfl_result_set_list(&side->set, side->answers.sources[0].of[TABLE_benchmarks]));
    for (size_t i = 0; i < side->sources.count; i++) {
        struct pfl_table_set *tables = &side->sources.at[i];
        if (tables->of[TABLE_findings]->rows)
            pfl_batch_clear(tables->of[TABLE_findings]);
        TRY(label_source(tables->of[TABLE_sources], side_as_json));
        TRY(pfl_table_set_pack(tables));
        pfl_table_set_renumber(tables, (uint32_t)out->sets.count);
        TRY(VEC_PUSH(&out->sets, *tables));
        *tables = (struct pfl_table_set){0};
    }
    return NULL;
}

static pfl_error *move_runs(struct pfl_result_set *set, struct pfl_runs *out)
{
    for (size_t i = 0; i < set->results.count; i++) {
        TRY(VEC_PUSH(&out->by_row, set->results.at[i].values));
        set->results.at[i].values = (pfl_values){0};
    }
    return NULL;
}

static pfl_error *examine_machines(const struct pfl_side *baseline, const struct pfl_side *candidate,
                                   struct pfl_findings *findings)
{
    static const char *const keys[] = {"cpu", "host"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct pfl_str before = pfl_metadata_value(baseline->answers.sources, keys[i]);
        struct pfl_str after = pfl_metadata_value(candidate->answers.sources, keys[i]);
        if (!before.at || !after.at || pfl_str_order(before, after) == 0)
            continue;
        SCOPED_BUFFER(message);
        pfl_putf(&message, "The baseline ran on %.*s and the candidate on %.*s, so the machine may be what differs.",
                 STR_ARGS(before), STR_ARGS(after));
        return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("other_machine"), .warning = true}, &message);
    }
    return NULL;
}

pfl_error *pfl_compare_traces(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job,
                              const struct pfl_compare_request *options, struct pfl_compared_tables *out)
{
    SCOPED(pfl_side_free) struct pfl_side before = {0}, after = {0};
    pfl_result_set_init(&before.set, options->criteria);
    pfl_result_set_init(&after.set, options->criteria);
    TRY(pfl_side_read(&before, baseline, job, options->for_page, true));
    TRY(pfl_side_read(&after, candidate, job, options->for_page, true));

    SCOPED(pfl_table_set_free) struct pfl_table_set whole = {0};
    TRY(pfl_table_set_init(&whole, PFL_NONE, NULL));
    SCOPED(pfl_comparison_plan_free)
    struct pfl_comparison_plan plan = {
        .criteria = options->criteria, .usual_threshold = PFL_DEFAULT_THRESHOLD, .job = job};
    SCOPED(pfl_findings_free) struct pfl_findings findings = {0};
    plan.of_profiles = after.of_profiles;
    TRY(pfl_keep_kinds_apart(&before, &after));
    TRY(pfl_choose_rates(&before, &after, &findings));
    out->seconds[0] = before.seconds;
    out->seconds[1] = after.seconds;
    TRY(pfl_side_gather(&before, baseline, job, true));
    TRY(pfl_side_gather(&after, candidate, job, true));
    TRY(pfl_add_elapsed(&before, &after, &findings));
    TRY(pfl_add_lengths(&before));
    TRY(pfl_add_lengths(&after));
    TRY(pfl_side_check(&before, baseline));
    TRY(pfl_side_check(&after, candidate));
    TRY(pfl_result_set_finish(&before.set));
    TRY(pfl_result_set_finish(&after.set));
    TRY(pfl_match_sides(&before.set, &after.set, options->most_rows, &plan, whole.of[TABLE_causes]));
    TRY(pfl_list_comparison(&plan, &whole, &findings));
    TRY(pfl_examine_saturation(&before, &after, &whole, &findings));
    TRY(pfl_examine_cells(&before.set, " of the baseline", &findings));
    TRY(pfl_examine_cells(&after.set, "", &findings));
    TRY(pfl_examine_passed_over(baseline, &findings));
    TRY(pfl_examine_passed_over(candidate, &findings));
    TRY(examine_machines(&before, &after, &findings));
    TRY(pfl_examine_side(&before, "baseline", &findings));
    TRY(pfl_examine_side(&after, "candidate", &findings));
    TRY(pfl_examine_events(&before, options->criteria.metric, &findings));
    TRY(pfl_findings_list(&findings, &whole));

    TRY(move_sources(&before, "\"baseline\"", out));
    out->first_candidate = out->sets.count;
    TRY(move_sources(&after, "\"candidate\"", out));
    TRY(move_runs(&before.set, &out->baseline_runs));
    TRY(move_runs(&after.set, &out->candidate_runs));
    TRY(VEC_PUSH(&out->sets, whole));
    out->whole = whole;
    whole = (struct pfl_table_set){0};
    return NULL;
}
