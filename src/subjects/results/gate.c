#include "subjects/results/gate.h"

#include "base/dict.h"
#include "base/text.h"
#include "subjects/results/tables.h"

enum { MOST_OFFERS = 8 };

#define JUDGED                                                                                                     \
    (PFL_GOT_SLOWER | PFL_GOT_FASTER | PFL_GOT_SAME | PFL_GOT_INCONCLUSIVE | PFL_GOT_NO_VERDICT | PFL_GOT_FAILED | \
     PFL_GOT_MISSING | PFL_GOT_UNCLEAR)

static unsigned outcome_of(struct pfl_str verdict, struct pfl_str reason)
{
    return pfl_str_is(verdict, "slower")         ? PFL_GOT_SLOWER
           : pfl_str_is(verdict, "faster")       ? PFL_GOT_FASTER
           : pfl_str_is(verdict, "same")         ? PFL_GOT_SAME
           : pfl_str_is(verdict, "inconclusive") ? PFL_GOT_INCONCLUSIVE
           : pfl_str_is(reason, "failed")        ? PFL_GOT_FAILED
           : pfl_str_is(reason, "missing")       ? PFL_GOT_MISSING
           : pfl_str_is(reason, "unclear")       ? PFL_GOT_UNCLEAR
                                                 : PFL_GOT_NO_VERDICT;
}

// A finding that says what an outcome needs. Some are outcomes themselves, since no row of `comparison` stands for
// them.
static const struct {
    const char *rule;
    unsigned outcome;
    bool is_outcome;
} rules[] = {
    {"too_few", PFL_GOT_NO_VERDICT},           {"summary_only", PFL_GOT_NO_VERDICT},
    {"other_unit", PFL_GOT_NO_VERDICT},        {"baseline_failed", PFL_GOT_NO_VERDICT},
    {"skipped", PFL_GOT_NO_VERDICT},           {"left_running", PFL_GOT_NO_VERDICT},
    {"unclear", PFL_GOT_UNCLEAR, true},        {"passed_over", PFL_GOT_PASSED_OVER, true},
    {"truncated", PFL_GOT_PASSED_OVER, true},  {"corrupt", PFL_GOT_PASSED_OVER, true},
    {"unreadable", PFL_GOT_PASSED_OVER, true}, {"saturated", PFL_GOT_NO_VERDICT, true},
    {"undated", PFL_GOT_NO_VERDICT, true},     {"newest_unusable", PFL_GOT_NO_VERDICT, true},
    {"newest_failed", PFL_GOT_FAILED, true},   {"newest_missing", PFL_GOT_MISSING, true},
};

struct checking {
    struct pfl_gate *gate;
    struct pfl_dict told;
    bool has_history;
    struct pfl_dict superseded; /**< The paths of a history's older files. */
};

static void free_checking(struct checking *checking)
{
    pfl_dict_free(&checking->told);
    pfl_dict_free(&checking->superseded);
}

static pfl_error *tell(struct checking *checking, struct pfl_str message, const char *hint)
{
    if (pfl_dict_find(&checking->told, message))
        return NULL;
    pfl_name code;
    TRY(pfl_intern(&checking->told, message, &code));
    pfl_error *warning = pfl_fail(PFL_EMPTY, NULL, hint, "%.*s", STR_ARGS(message));
    pfl_job_warn(checking->gate->job, false, warning);
    pfl_error_free(warning);
    return NULL;
}

static bool has_finding(const struct pfl_table_set *tables, const char *rule)
{
    for (size_t i = 0; i < tables->of[TABLE_findings]->rows; i++)
        if (pfl_str_is(findings_get(tables->of[TABLE_findings], i).rule, rule))
            return true;
    return false;
}

static pfl_error *take_history(struct checking *checking, const struct pfl_table_set *tables)
{
    const struct pfl_batch *history = tables->of[TABLE_history], *steps = tables->of[TABLE_steps];
    for (size_t i = 1; i < history->rows; i++) {
        struct history_row older = history_get(history, i - 1), row = history_get(history, i);
        pfl_name code;
        if (pfl_str_order(older.benchmark, row.benchmark) == 0 && pfl_str_order(older.config, row.config) == 0 &&
            pfl_str_order(older.metric, row.metric) == 0)
            TRY(pfl_intern(&checking->superseded, older.path, &code));
    }
    checking->has_history = true;
    unsigned outcomes = 0;
    for (size_t i = 0; i < steps->rows; i++)
        outcomes |= steps_get(steps, i).gated ? outcome_of(steps_get(steps, i).verdict, pfl_cstr("unclear")) : 0;
    checking->gate->outcomes |= outcomes ? outcomes : PFL_GOT_SAME;
    return NULL;
}

static bool is_superseded(struct checking *checking, const struct pfl_table_set *tables)
{
    return tables->of[TABLE_sources]->rows &&
           pfl_dict_find(&checking->superseded, sources_get(tables->of[TABLE_sources], 0).path);
}

static pfl_error *take_tables(struct checking *checking, const struct pfl_table_set *tables)
{
    struct pfl_gate *gate = checking->gate;
    unsigned outcomes = 0;
    for (size_t i = 0; i < tables->of[TABLE_comparison]->rows; i++) {
        struct comparison_row row = comparison_get(tables->of[TABLE_comparison], i);
        // The commands of a nightly file are followed side by side, and none is a candidate for another.
        outcomes |= row.gated && (row.paired || !checking->has_history) ? outcome_of(row.verdict, row.reason) : 0;
    }
    for (size_t i = 0; i < tables->of[TABLE_findings]->rows; i++) {
        struct findings_row finding = findings_get(tables->of[TABLE_findings], i);
        for (size_t rule = 0; rule < COUNT_OF(rules); rule++) {
            if (!pfl_str_is(finding.rule, rules[rule].rule))
                continue;
            outcomes |= rules[rule].is_outcome ? rules[rule].outcome : 0;
            if (rules[rule].outcome & outcomes & gate->fail_on)
                TRY(tell(checking, finding.message, NULL));
        }
    }
    gate->outcomes |= outcomes;
    return NULL;
}

pfl_error *pfl_gate_check(struct pfl_gate *gate, const struct pfl_table_set *sets, size_t count)
{
    SCOPED(free_checking) struct checking checking = {gate};
    pfl_dict_init(&checking.told);
    pfl_dict_init(&checking.superseded);
    size_t files = 0;
    for (size_t i = 0; i < count; i++) {
        files += sets[i].of[TABLE_benchmarks]->rows != 0;
        if (has_finding(&sets[i], "history"))
            TRY(take_history(&checking, &sets[i]));
    }
    for (size_t i = 0; i < count; i++)
        if (!is_superseded(&checking, &sets[i]))
            TRY(take_tables(&checking, &sets[i]));
    if ((gate->outcomes & JUDGED) || !(files || gate->fail_on || sets->of[TABLE_comparison]->rows))
        return NULL;
    gate->outcomes |= PFL_GOT_NOTHING;
    if (!(gate->fail_on & PFL_GOT_NOTHING))
        return NULL;
    return tell(&checking, pfl_cstr("No benchmark has a gated comparison with a baseline."),
                files > 1 ? "a history needs six files; for fewer, use `perfloom compare BASELINE CANDIDATE`"
                          : "use `perfloom compare BASELINE CANDIDATE`, or give `bench` two commands or builds");
}

pfl_error *pfl_require_gated_metric(const struct pfl_criteria *criteria, const struct pfl_table_set *sets, size_t count)
{
    if (!criteria->metric.at)
        return NULL;
    struct pfl_str offers[MOST_OFFERS];
    size_t offered = 0;
    for (const struct pfl_table_set *set = sets; set < sets + count; set++) {
        for (size_t i = 0; i < set->of[TABLE_benchmarks]->rows; i++) {
            struct benchmarks_row row = benchmarks_get(set->of[TABLE_benchmarks], i);
            if (row.decides)
                return NULL;
            size_t known = 0;
            while (known < offered && pfl_str_order(offers[known], row.metric) != 0)
                known++;
            if (known == offered && offered < MOST_OFFERS)
                offers[offered++] = row.metric;
        }
    }
    SCOPED_BUFFER(hint);
    pfl_puts(&hint,
             offered ? "the results have " : "--gate is for benchmark results; --event picks a recording's event");
    for (size_t i = 0; i < offered; i++)
        pfl_putf(&hint, "%s%.*s", i ? ", " : "", STR_ARGS(offers[i]));
    return pfl_usage(pfl_buffer_cstr(&hint), "--gate: there is no metric '%.*s'", STR_ARGS(criteria->metric));
}
