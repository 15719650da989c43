// Decides what on the candidate's side is compared with what on the baseline's.
#include "analysis/results/sides.h"
#include "base/units.h"

enum { MOST_OFFERS = 8 };

struct matching {
    struct pfl_result_set *baseline, *candidate;
    const char *gate;
    /** What stands for any name on the candidate's side, where each side has just one. Else they have no address. */
    struct pfl_str only_benchmark, only_config;
    bool *is_taken; /**< By the candidate's series. */
};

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

// Tools differ in what they call the time that they measure.
static struct pfl_result *find_counterpart(const struct matching *matching, const struct benchmark_series_row *about,
                                           struct pfl_str benchmark, struct pfl_str config)
{
    struct pfl_result *found = pfl_find_result(matching->candidate, benchmark, config, about->metric);
    if (found || !about->decides || about->series == PFL_NONE)
        return found;
    found = pfl_find_result(matching->candidate, benchmark, config, (struct pfl_str){0});
    bool is_alike = found && !isnan(pfl_unit_ns(found->about.unit) + pfl_unit_ns(about->unit)) &&
                    !pfl_find_result(matching->baseline, about->benchmark, about->config, found->about.metric);
    return is_alike ? found : NULL;
}

static bool decides(const struct matching *matching, const struct pfl_result *result)
{
    return matching->gate ? pfl_str_is(result->about.metric, matching->gate) : result->about.decides;
}

static pfl_error *pair_baseline(const struct matching *matching, const struct pfl_result *result,
                                struct pfl_comparing *out)
{
    const struct benchmark_series_row *about = &result->about;
    struct pfl_str benchmark = matching->only_benchmark.at ? matching->only_benchmark : about->benchmark;
    struct pfl_str config = matching->only_config.at ? matching->only_config : about->config;
    struct pfl_pairing pairing = {result,
                                  find_counterpart(matching, about, benchmark, config),
                                  decides(matching, result),
                                  decides(matching, result),
                                  pfl_cell_failed(matching->baseline, about->benchmark, about->config),
                                  pfl_cell_failed(matching->candidate, benchmark, config)};
    if (pairing.candidate)
        matching->is_taken[pairing.candidate - matching->candidate->results.at] = true;
    return pairing.candidate || pairing.decides ? VEC_PUSH(&out->pairings, pairing) : NULL;
}

static pfl_error *pair_newcomer(const struct matching *matching, const struct pfl_result *result,
                                struct pfl_comparing *out)
{
    const struct benchmark_series_row *about = &result->about;
    const struct pfl_result *known =
        pfl_find_result(matching->baseline, about->benchmark, about->config, (struct pfl_str){0});
    if (known ? !(matching->gate && decides(matching, result)) : !decides(matching, result) && !result->failed)
        return NULL;
    return VEC_PUSH(&out->pairings,
                    (struct pfl_pairing){NULL, result, true, true, known && known->failed,
                                         pfl_cell_failed(matching->candidate, about->benchmark, about->config)});
}

static void put_names(struct pfl_buffer *out, const struct pfl_result_set *set, bool with_benchmarks)
{
    struct pfl_str metrics[MOST_OFFERS];
    size_t count = 0;
    for (size_t i = 0; i < set->results.count && count < MOST_OFFERS; i++) {
        const struct benchmark_series_row *about = &set->results.at[i].about;
        bool is_new = !with_benchmarks || about->decides;
        for (size_t j = 0; !with_benchmarks && j < count; j++)
            is_new &= pfl_str_order(metrics[j], about->metric) != 0;
        if (!is_new)
            continue;
        pfl_puts(out, count ? ", " : "");
        metrics[count++] = about->metric;
        if (with_benchmarks)
            pfl_putf(out, "%.*s%s%.*s (%.*s)", STR_ARGS(about->benchmark), about->config.size ? " " : "",
                     STR_ARGS(about->config), STR_ARGS(about->metric));
        else
            pfl_put_str(out, about->metric);
    }
}

static pfl_error *check_pairings(const struct matching *matching, const struct pfl_comparing *comparing)
{
    bool any_shared = false, any_decides = false;
    for (size_t i = 0; i < comparing->pairings.count; i++) {
        const struct pfl_pairing *pairing = &comparing->pairings.at[i];
        any_shared |= pairing->baseline && (pairing->candidate || pairing->candidate_failed);
        any_decides |= pairing->decides && pairing->baseline;
    }
    if (any_shared && any_decides)
        return NULL;
    SCOPED_BUFFER(hint);
    pfl_puts(&hint, "the baseline has ");
    put_names(&hint, matching->baseline, !any_shared);
    if (any_shared)
        return pfl_usage(pfl_buffer_cstr(&hint), "--gate: there is no metric '%s'",
                         matching->gate ? matching->gate : "");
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
            TRY(pfl_list_causes(before, after, false, most_rows, causes));
    }
    return NULL;
}

pfl_error *pfl_match_sides(struct pfl_side *baseline, struct pfl_side *candidate,
                           const struct pfl_contrast_options *options, struct pfl_comparing *comparing,
                           struct pfl_batch *causes)
{
    SCOPED_FREE bool *is_taken = NULL;
    TRY(ALLOCATE(is_taken, candidate->set.results.count));
    struct matching matching = {&baseline->set, &candidate->set, options->gate, .is_taken = is_taken};
    if (only_name(&baseline->set, false).at)
        matching.only_benchmark = only_name(&candidate->set, false);
    if (only_name(&baseline->set, true).at)
        matching.only_config = only_name(&candidate->set, true);
    for (size_t i = 0; i < baseline->set.results.count; i++)
        TRY(pair_baseline(&matching, &baseline->set.results.at[i], comparing));
    for (size_t i = 0; i < candidate->set.results.count; i++)
        if (!is_taken[i])
            TRY(pair_newcomer(&matching, &candidate->set.results.at[i], comparing));
    TRY(check_pairings(&matching, comparing));
    return explain(&matching, options->most_rows, causes);
}
