#include "subjects/results/quality.h"

#include "base/number.h"

bool pfl_is_unnamed(struct pfl_round_cost cost)
{
    struct pfl_str name = cost.name, module = cost.module;
    return !name.at || pfl_str_is(name, "[unknown]") ||
           (module.size && name.size > module.size && memcmp(name.at, module.at, module.size) == 0 &&
            pfl_str_starts((struct pfl_str){name.at + module.size, name.size - module.size}, "+0x"));
}

/** A module's code without names, in the profiles where that has the largest share. */
struct nameless {
    struct pfl_str module;
    const struct pfl_profiles *profiles;
    double cost, whole;
};

typedef VEC(struct nameless) nameless_list;

static pfl_error *nameless_of(nameless_list *list, struct pfl_str module, struct nameless **out)
{
    size_t i = 0;
    while (i < list->count && pfl_str_order(list->at[i].module, module) != 0)
        i++;
    if (i == list->count)
        TRY(VEC_PUSH(list, (struct nameless){module}));
    *out = &list->at[i];
    return NULL;
}

static pfl_error *find_nameless(const struct pfl_profiles *profiles, nameless_list *worst)
{
    SCOPED_VEC nameless_list own = {0};
    struct nameless *found;
    double whole = 0;
    for (size_t i = 0; i < profiles->costs.count; i++) {
        struct pfl_round_cost cost = profiles->costs.at[i];
        whole += cost.self;
        if (!pfl_is_unnamed(cost))
            continue;
        TRY(nameless_of(&own, cost.module, &found));
        found->cost += cost.self;
    }
    for (size_t i = 0; i < own.count; i++) {
        if (!(own.at[i].cost / whole >= PFL_WORTH_A_NOTE))
            continue;
        TRY(nameless_of(worst, own.at[i].module, &found));
        if (!found->profiles || own.at[i].cost / whole > found->cost / found->whole)
            *found = (struct nameless){own.at[i].module, profiles, own.at[i].cost, whole};
    }
    return NULL;
}

pfl_error *pfl_examine_profiles(const struct pfl_result_set *set, const char *side, struct pfl_findings *findings)
{
    enum { PARTS = 1000000 };
    SCOPED_VEC nameless_list worst = {0};
    for (size_t i = 0; i < set->profiles.count; i++)
        TRY(find_nameless(&set->profiles.at[i], &worst));
    for (size_t i = 0; i < worst.count; i++) {
        struct nameless nameless = worst.at[i];
        struct pfl_str benchmark = nameless.profiles->benchmark, config = nameless.profiles->config;
        double share = MIN(nameless.cost / nameless.whole, 1);
        SCOPED_BUFFER(message);
        if (side)
            pfl_putf(&message, "In the %s: ", side);
        pfl_putf(&message, "%s of the profile of %.*s%s%.*s is in %s%.*s, so it cannot be named as a cause.",
                 pfl_human_percent(llround(share * PARTS), PARTS).text, STR_ARGS(benchmark),
                 benchmark.size && config.size ? " / " : "", STR_ARGS(config),
                 nameless.module.size ? "code without names in " : "unknown code", STR_ARGS(nameless.module));
        if (nameless.module.size && !pfl_str_starts(nameless.module, "["))
            pfl_puts(&message, " Measure a build that is not stripped, or install its debug package.");
        TRY(pfl_findings_add(findings,
                             (struct pfl_finding){pfl_cstr(nameless.module.size ? "no_symbols" : "unknown_code"),
                                                  nameless.module, NULL, share >= PFL_WORTH_A_WARNING, share},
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
struct caveat {
    struct findings_row row;
    struct pfl_str path;
    size_t sources, last_source;
};

struct caveats {
    VEC(struct caveat) list;
    struct pfl_map index;
};

static void free_caveats(struct caveats *caveats)
{
    free(caveats->list.at);
    pfl_map_free(&caveats->index);
}

static bool is_graver(struct findings_row a, struct findings_row b)
{
    int order = ORDER(pfl_str_is(a.severity, "warning"), pfl_str_is(b.severity, "warning"));
    return order ? order > 0 : a.share > b.share;
}

static pfl_error *take_caveats(struct pfl_side *side, size_t source, struct caveats *caveats)
{
    const struct pfl_table_set *tables = &side->answers.sources[source];
    for (size_t i = 0; i < tables->of[TABLE_findings].rows; i++) {
        struct findings_row row = findings_get(&tables->of[TABLE_findings], i);
        if (!is_about_quality(row.rule, &tables->of[TABLE_diagnostics]))
            continue;
        pfl_name rule, subject;
        TRY(pfl_intern(&side->set.names, row.rule, &rule));
        TRY(pfl_intern(&side->set.names, row.subject, &subject));
        row.rule = pfl_dict_str(&side->set.names, rule);
        row.subject = pfl_dict_str(&side->set.names, subject);
        struct pfl_str path = sources_get(&tables->of[TABLE_sources], 0).path;
        size_t index = MIN(pfl_map_get(&caveats->index, rule, subject), caveats->list.count);
        if (index == caveats->list.count) {
            TRY(pfl_map_put(&caveats->index, rule, subject, index));
            TRY(VEC_PUSH(&caveats->list, (struct caveat){row, path, 1, source}));
        }
        struct caveat *caveat = &caveats->list.at[index];
        caveat->sources += caveat->last_source != source;
        caveat->last_source = source;
        if (is_graver(row, caveat->row))
            *caveat = (struct caveat){row, path, caveat->sources, source};
    }
    return NULL;
}

pfl_error *pfl_examine_side(struct pfl_side *side, const char *name, struct pfl_findings *findings)
{
    SCOPED(free_caveats) struct caveats caveats = {0};
    bool has_recordings = false;
    for (size_t i = 0; i < side->answers.count; i++) {
        TRY(take_caveats(side, i, &caveats));
        has_recordings |= side->answers.sources[i].of[TABLE_profile].rows != 0;
    }
    for (size_t i = 0; i < caveats.list.count; i++) {
        struct caveat caveat = caveats.list.at[i];
        SCOPED_BUFFER(message);
        pfl_putf(&message, "In the %s", name);
        if (caveat.sources > 1)
            pfl_putf(&message, " (%zu of %zu files, such as %.*s)", caveat.sources, side->answers.count,
                     STR_ARGS(caveat.path));
        else if (side->answers.count > 1)
            pfl_putf(&message, " (%.*s)", STR_ARGS(caveat.path));
        pfl_putf(&message, ": %.*s", STR_ARGS(caveat.row.message));
        TRY(pfl_findings_add(findings,
                             (struct pfl_finding){caveat.row.rule, caveat.row.subject, NULL,
                                                  pfl_str_is(caveat.row.severity, "warning"),
                                                  isnan(caveat.row.share) ? 0 : caveat.row.share},
                             &message));
    }
    for (size_t i = 0; i < side->answers.count; i++) {
        struct pfl_batch *own = &side->answers.sources[i].of[TABLE_findings];
        uint32_t source = own->source;
        pfl_batch_free(own);
        *own = pfl_batch_of(TABLE_findings, source, NULL);
    }
    return has_recordings ? NULL : pfl_examine_profiles(&side->set, name, findings);
}

pfl_error *pfl_examine_events(const struct pfl_side *side, struct pfl_str gate, struct pfl_findings *findings)
{
    for (size_t source = 0; source < side->answers.count; source++) {
        const struct pfl_batch *summary = &side->answers.sources[source].of[TABLE_summary];
        if (summary->rows < 2)
            continue;
        struct pfl_str judged = gate.at ? gate : summary_get(summary, 0).metric;
        SCOPED_BUFFER(message);
        for (size_t i = 0; i < summary->rows; i++) {
            struct summary_row row = summary_get(summary, i);
            if (!pfl_str_is(row.table, "samples") || pfl_str_order(row.metric, judged) == 0)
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
