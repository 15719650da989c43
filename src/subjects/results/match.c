#include "subjects/results/match.h"

#include "base/units.h"
#include "subjects/results/causes.h"

enum { MOST_OFFERS = 8 };

struct matching {
    struct pfl_result_set *baseline, *candidate;
    /** What stands for any name on the candidate's side, where each side has just one. Else they have no address. */
    struct pfl_str only_benchmark, only_config;
    struct pfl_result_cell **counterparts; /**< By the baseline's cell; NULL where the candidate lacks it. */
    struct pfl_result_cell **origins;      /**< The reverse, by the candidate's cell. */
    bool *is_taken;                        /**< By the candidate's series. */
};

static void free_matching(struct matching *matching)
{
    free((void *)matching->counterparts);
    free((void *)matching->origins);
    free(matching->is_taken);
}

static struct pfl_str only_name(const struct pfl_result_set *set, bool of_config)
{
    struct pfl_str first = of_config ? set->results.at[0].about.config : set->results.at[0].about.benchmark;
    for (size_t i = 0; i < set->results.count; i++) {
        const struct benchmark_series_row *about = &set->results.at[i].about;
        bool is_command = pfl_str_order(about->command, about->benchmark) == 0;
        if (pfl_str_order(first, of_config ? about->config : about->benchmark) != 0 || !(of_config || is_command))
            return (struct pfl_str){0};
    }
    return first;
}

// One file may tell less than the other: no package, or a path from a deeper folder.
static bool may_be_the_same(struct pfl_str one, struct pfl_str other)
{
    struct pfl_str longer = one.size > other.size ? one : other, shorter = one.size > other.size ? other : one;
    if (!shorter.at || !longer.at)
        return true;
    size_t start = longer.size - shorter.size;
    return start && (longer.at[start - 1] == '/' || longer.at[start - 1] == '.') &&
           memcmp(longer.at + start, shorter.at, shorter.size) == 0;
}

static struct pfl_result_cell *find_by_name(const struct matching *matching, const struct pfl_result_cell *cell)
{
    struct pfl_str benchmark = matching->only_benchmark.at ? matching->only_benchmark : cell->benchmark;
    struct pfl_str config = matching->only_config.at ? matching->only_config : cell->config;
    struct pfl_result_cell *found = pfl_cell_named(matching->candidate, benchmark, config);
    if (!found || matching->origins[found - matching->candidate->cells.at])
        return NULL;
    bool is_renamed = pfl_str_order(benchmark, cell->benchmark) != 0 || pfl_str_order(config, cell->config) != 0;
    return is_renamed || may_be_the_same(cell->identity, found->identity) ? found : NULL;
}

static void join(struct matching *matching, size_t cell, struct pfl_result_cell *counterpart)
{
    matching->counterparts[cell] = counterpart;
    if (counterpart)
        matching->origins[counterpart - matching->candidate->cells.at] = &matching->baseline->cells.at[cell];
}

// A file's names depend on what else it holds. Here one identity gets one name, and two identities get two.
static pfl_error *match_cells(struct matching *matching)
{
    struct pfl_result_cell *cells = matching->baseline->cells.at;
    size_t count = matching->baseline->cells.count;
    for (size_t i = 0; i < count; i++) {
        struct pfl_result_cell *found =
            cells[i].identity.at ? pfl_cell_identified(matching->candidate, cells[i].identity) : NULL;
        join(matching, i, found);
        cells[i].benchmark = found ? found->benchmark : cells[i].benchmark;
        cells[i].config = found ? found->config : cells[i].config;
    }
    for (size_t i = 0; i < count; i++)
        if (!matching->counterparts[i])
            join(matching, i, find_by_name(matching, &cells[i]));
    for (size_t i = 0; i < count; i++)
        if (!matching->counterparts[i] && cells[i].identity.at &&
            pfl_cell_named(matching->candidate, cells[i].benchmark, cells[i].config))
            cells[i].benchmark = cells[i].identity;
    return pfl_result_set_rename(matching->baseline);
}

// Tools differ in what they call the time that they measure.
static struct pfl_result *find_counterpart(const struct matching *matching, const struct pfl_result *result)
{
    const struct benchmark_series_row *about = &result->about;
    const struct pfl_result_cell *cell = matching->counterparts[result->cell];
    struct pfl_result *found = pfl_find_result(matching->candidate, cell, about->metric);
    if (found || !about->decides || about->series == PFL_NONE)
        return found;
    found = pfl_find_result(matching->candidate, cell, (struct pfl_str){0});
    bool is_alike =
        found && !isnan(pfl_unit_ns(found->about.unit) + pfl_unit_ns(about->unit)) &&
        !pfl_find_result(matching->baseline, &matching->baseline->cells.at[result->cell], found->about.metric);
    return is_alike ? found : NULL;
}

static pfl_error *pair_baseline(const struct matching *matching, const struct pfl_result *result,
                                struct pfl_comparison_plan *out)
{
    const struct pfl_result_cell *cell = &matching->baseline->cells.at[result->cell];
    struct pfl_pairing pairing = {result,
                                  find_counterpart(matching, result),
                                  cell,
                                  matching->counterparts[result->cell],
                                  result->about.decides,
                                  result->about.decides || pfl_cell_is_unclear(cell)};
    if (pairing.candidate)
        matching->is_taken[pairing.candidate - matching->candidate->results.at] = true;
    return pairing.candidate || pairing.gated ? VEC_PUSH(&out->pairings, pairing) : NULL;
}

static pfl_error *pair_new_series(const struct matching *matching, const struct pfl_result *result,
                                  struct pfl_comparison_plan *out)
{
    const struct pfl_result_cell *known = matching->origins[result->cell];
    bool is_named = matching->candidate->criteria.metric.at && result->about.decides;
    if (known ? !is_named : !result->about.decides && !result->failed)
        return NULL;
    return VEC_PUSH(&out->pairings, (struct pfl_pairing){NULL, result, known,
                                                         &matching->candidate->cells.at[result->cell], true, true});
}

static void put_names(struct pfl_buffer *out, const struct pfl_result_set *set, bool with_benchmarks)
{
    struct pfl_str metrics[MOST_OFFERS];
    size_t count = 0;
    for (size_t i = 0; i < set->results.count && count < MOST_OFFERS; i++) {
        const struct benchmark_series_row *about = &set->results.at[i].about;
        bool is_new = !with_benchmarks || about->decides || set->cells.at[set->results.at[i].cell].deciding == PFL_NONE;
        for (size_t j = 0; !with_benchmarks && j < count; j++)
            is_new &= pfl_str_order(metrics[j], about->metric) != 0;
        if (!is_new)
            continue;
        pfl_puts(out, count ? ", " : "");
        metrics[count++] = about->metric;
        if (with_benchmarks)
            pfl_putf(out, "%.*s%s%.*s (%.*s)", STR_ARGS(about->identity.at ? about->identity : about->benchmark),
                     about->config.size ? " " : "", STR_ARGS(about->config), STR_ARGS(about->metric));
        else
            pfl_put_str(out, about->metric);
    }
}

static pfl_error *check_pairings(const struct matching *matching, const struct pfl_comparison_plan *plan)
{
    bool any_shared = false, any_decides = false;
    for (size_t i = 0; i < plan->pairings.count; i++) {
        const struct pfl_pairing *pairing = &plan->pairings.at[i];
        any_shared |=
            pairing->baseline && (pairing->candidate || (pairing->candidate_cell && pairing->candidate_cell->failed));
        any_decides |= pairing->decides && pairing->baseline;
    }
    struct pfl_str gate = matching->baseline->criteria.metric;
    if (any_shared && (any_decides || !gate.at))
        return NULL;
    SCOPED_BUFFER(hint);
    pfl_puts(&hint, "the baseline has ");
    put_names(&hint, matching->baseline, !any_shared);
    if (any_shared)
        return pfl_usage(pfl_buffer_cstr(&hint), "--gate: there is no metric '%.*s'", STR_ARGS(gate));
    pfl_puts(&hint, "; the candidate has ");
    put_names(&hint, matching->candidate, true);
    return pfl_fail(PFL_EMPTY, NULL, pfl_buffer_cstr(&hint), "the two sides have no benchmark and metric in common");
}

static pfl_error *explain(const struct matching *matching, size_t most_rows, struct pfl_batch *causes)
{
    for (size_t i = 0; i < matching->baseline->profiles.count; i++) {
        const struct pfl_profiles *before = &matching->baseline->profiles.at[i];
        const struct pfl_profiles *after =
            pfl_find_profiles(matching->candidate, before->benchmark,
                              matching->only_config.at ? matching->only_config : before->config, before->metric);
        if (after && pfl_str_order(before->unit, after->unit) == 0)
            TRY(pfl_list_causes(before, after, false, NULL, most_rows, causes));
    }
    return NULL;
}

pfl_error *pfl_match_sides(struct pfl_result_set *baseline, struct pfl_result_set *candidate, size_t most_causes,
                           struct pfl_comparison_plan *plan, struct pfl_batch *causes)
{
    SCOPED(free_matching) struct matching matching = {baseline, candidate};
    TRY(ALLOCATE(matching.counterparts, baseline->cells.count));
    TRY(ALLOCATE(matching.origins, candidate->cells.count));
    TRY(ALLOCATE(matching.is_taken, candidate->results.count));
    if (only_name(baseline, false).at)
        matching.only_benchmark = only_name(candidate, false);
    if (only_name(baseline, true).at)
        matching.only_config = only_name(candidate, true);
    TRY(match_cells(&matching));
    for (size_t i = 0; i < baseline->results.count; i++)
        TRY(pair_baseline(&matching, &baseline->results.at[i], plan));
    for (size_t i = 0; i < candidate->results.count; i++)
        if (!matching.is_taken[i])
            TRY(pair_new_series(&matching, &candidate->results.at[i], plan));
    TRY(check_pairings(&matching, plan));
    return explain(&matching, most_causes, causes);
}
