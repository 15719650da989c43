#include "subjects/results/profile_findings.h"

#include "base/number.h"

/** A module's code without names, in the profiles where that has the largest share. */
struct unnamed {
    struct pfl_str module;
    const struct pfl_profiles *profiles;
    double cost, whole;
};

typedef VEC(struct unnamed) unnamed_list;

static pfl_error *unnamed_of(unnamed_list *list, struct pfl_str module, struct unnamed **out)
{
    size_t i = 0;
    while (i < list->count && pfl_str_order(list->at[i].module, module) != 0)
        i++;
    if (i == list->count)
        TRY(VEC_PUSH(list, (struct unnamed){module}));
    *out = &list->at[i];
    return NULL;
}

static pfl_error *find_unnamed(const struct pfl_profiles *profiles, unnamed_list *worst)
{
    SCOPED_VEC unnamed_list own = {0};
    struct unnamed *found;
    double whole = 0;
    for (size_t i = 0; i < profiles->costs.count; i++) {
        struct pfl_round_cost cost = profiles->costs.at[i];
        whole += cost.self;
        if (!pfl_is_unnamed(cost))
            continue;
        TRY(unnamed_of(&own, cost.module, &found));
        found->cost += cost.self;
    }
    for (size_t i = 0; i < own.count; i++) {
        if (!(own.at[i].cost / whole >= PFL_WORTH_A_NOTE))
            continue;
        TRY(unnamed_of(worst, own.at[i].module, &found));
        if (!found->profiles || own.at[i].cost / whole > found->cost / found->whole)
            *found = (struct unnamed){own.at[i].module, profiles, own.at[i].cost, whole};
    }
    return NULL;
}

pfl_error *pfl_examine_profiles(const struct pfl_result_set *set, const char *side, struct pfl_findings *findings)
{
    enum { PARTS = 1000000 };
    SCOPED_VEC unnamed_list worst = {0};
    for (size_t i = 0; i < set->profiles.count; i++)
        TRY(find_unnamed(&set->profiles.at[i], &worst));
    for (size_t i = 0; i < worst.count; i++) {
        struct unnamed unnamed = worst.at[i];
        struct pfl_str benchmark = unnamed.profiles->benchmark, config = unnamed.profiles->config;
        double share = MIN(unnamed.cost / unnamed.whole, 1);
        SCOPED_BUFFER(message);
        if (side)
            pfl_putf(&message, "In the %s: ", side);
        pfl_putf(&message, "%s of the profile of %.*s%s%.*s is in %s%.*s, so it cannot be named as a cause.",
                 pfl_human_percent(llround(share * PARTS), PARTS).text, STR_ARGS(benchmark),
                 benchmark.size && config.size ? " / " : "", STR_ARGS(config),
                 unnamed.module.size ? "code without names in " : "unknown code", STR_ARGS(unnamed.module));
        if (unnamed.module.size && !pfl_str_starts(unnamed.module, "["))
            pfl_puts(&message, " Measure a build that is not stripped, or install its debug package.");
        TRY(pfl_findings_add(findings,
                             (struct pfl_finding){pfl_cstr(unnamed.module.size ? "no_symbols" : "unknown_code"),
                                                  unnamed.module, NULL, share >= PFL_WORTH_A_WARNING, share},
                             &message));
    }
    return NULL;
}

// The other findings of a source are about the program, and not about the evidence.
static bool is_about_quality(struct pfl_str rule, const struct pfl_batch *diagnostics)
{
    static const char *const rules[] = {"no_symbols",   "build_id_mismatch", "unchecked_names",
                                        "unknown_code", "few_samples",       "no_samples"};
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (pfl_str_is(rule, rules[i]))
            return true;
    for (size_t i = 0; i < diagnostics->rows; i++)
        if (pfl_str_order(rule, diagnostics_get(diagnostics, i).kind) == 0)
            return true;
    return false;
}

/** One rule and subject, by its gravest case. */
struct merged_finding {
    struct findings_row row;
    struct pfl_str path;
    size_t sources, last_source;
};

struct merged_findings {
    struct pfl_side *side;
    size_t sources; /**< Those taken so far. */
    VEC(struct merged_finding) list;
    struct pfl_map index;
};

static void free_merged_findings(struct merged_findings *merged_findings)
{
    free(merged_findings->list.at);
    pfl_map_free(&merged_findings->index);
}

static bool is_graver(struct findings_row a, struct findings_row b)
{
    int order = ORDER(pfl_str_is(a.severity, "warning"), pfl_str_is(b.severity, "warning"));
    return order ? order > 0 : a.share > b.share;
}

static pfl_error *take_merged_findings(struct merged_findings *merged_findings, const struct pfl_table_set *tables)
{
    struct pfl_side *side = merged_findings->side;
    size_t source = merged_findings->sources++;
    for (size_t i = 0; i < tables->of[TABLE_findings]->rows; i++) {
        struct findings_row row = findings_get(tables->of[TABLE_findings], i);
        if (!is_about_quality(row.rule, tables->of[TABLE_diagnostics]))
            continue;
        pfl_name rule, subject;
        TRY(pfl_intern(&side->set.names, row.rule, &rule));
        TRY(pfl_intern(&side->set.names, row.subject, &subject));
        row.rule = pfl_dict_str(&side->set.names, rule);
        row.subject = pfl_dict_str(&side->set.names, subject);
        struct pfl_str path = sources_get(tables->of[TABLE_sources], 0).path;
        size_t index = MIN(pfl_map_get(&merged_findings->index, rule, subject), merged_findings->list.count);
        if (index == merged_findings->list.count) {
            TRY(pfl_map_put(&merged_findings->index, rule, subject, index));
            TRY(VEC_PUSH(&merged_findings->list, (struct merged_finding){row, path, 1, source}));
        }
        struct merged_finding *merged = &merged_findings->list.at[index];
        merged->sources += merged->last_source != source;
        merged->last_source = source;
        if (is_graver(row, merged->row))
            *merged = (struct merged_finding){row, path, merged->sources, source};
    }
    return NULL;
}

pfl_error *pfl_examine_side(struct pfl_side *side, const char *name, struct pfl_findings *findings)
{
    SCOPED(free_merged_findings) struct merged_findings merged_findings = {side};
    for (size_t i = 0; i < side->sources.count; i++)
        TRY(take_merged_findings(&merged_findings, &side->sources.at[i]));
    bool has_recordings = false;
    for (size_t i = 0; i < side->answers.count; i++)
        has_recordings |= side->answers.sources[i].of[TABLE_profile]->rows != 0;
    for (size_t i = 0; i < merged_findings.list.count; i++) {
        struct merged_finding merged = merged_findings.list.at[i];
        SCOPED_BUFFER(message);
        pfl_putf(&message, "In the %s", name);
        if (merged.sources > 1)
            pfl_putf(&message, " (%zu of %zu files, such as %.*s)", merged.sources, side->sources.count,
                     STR_ARGS(merged.path));
        else if (side->sources.count > 1)
            pfl_putf(&message, " (%.*s)", STR_ARGS(merged.path));
        pfl_putf(&message, ": %.*s", STR_ARGS(merged.row.message));
        TRY(pfl_findings_add(findings,
                             (struct pfl_finding){merged.row.rule, merged.row.subject, NULL,
                                                  pfl_str_is(merged.row.severity, "warning"),
                                                  isnan(merged.row.share) ? 0 : merged.row.share},
                             &message));
    }
    return has_recordings ? NULL : pfl_examine_profiles(&side->set, name, findings);
}

pfl_error *pfl_examine_events(struct pfl_side *side, struct pfl_str gate, struct pfl_findings *findings)
{
    for (size_t source = 0; source < side->answers.count; source++) {
        const struct pfl_batch *summary = side->answers.sources[source].of[TABLE_summary];
        if (summary->rows < 2)
            continue;
        const struct pfl_result_cell *cell = pfl_cell_named(&side->set, pfl_cstr("total"), pfl_cstr(""));
        const struct pfl_result *deciding = pfl_find_result(&side->set, cell, (struct pfl_str){0});
        struct pfl_str judged = gate.at ? gate : deciding ? deciding->about.metric : summary_get(summary, 0).metric;
        SCOPED_BUFFER(message);
        for (size_t i = 0; i < summary->rows; i++) {
            struct summary_row row = summary_get(summary, i);
            if (!pfl_str_is(row.table, "samples") || pfl_str_order(row.metric, judged) == 0 ||
                !pfl_find_result(&side->set, cell, row.metric))
                continue;
            if (!message.size)
                pfl_putf(&message, "Only %.*s decides. Also recorded, for --event: %.*s", STR_ARGS(judged),
                         STR_ARGS(row.metric));
            else
                pfl_putf(&message, ", %.*s", STR_ARGS(row.metric));
        }
        if (!message.size)
            continue;
        pfl_putc(&message, '.');
        return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("other_events")}, &message);
    }
    return NULL;
}
