#include "subjects/results/findings.h"

#include "base/number.h"
#include "subjects/results/name_list.h"
#include "subjects/results/tables.h"

enum { MOST_METRICS_NAMED = 8 };

static pfl_error *warn(struct pfl_findings *findings, const char *rule, struct pfl_buffer *message)
{
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr(rule), .warning = true, .share = INFINITY},
                            message);
}

// How each harness is made to repeat a benchmark, and to keep the repeats.
static const struct harness {
    const char *format, *to_repeat, *to_keep;
} harnesses[] = {
    {"go-benchmark", "Run `go test` with -count=6 or more."},
    {"google-benchmark", "Run with --benchmark_repetitions=6 or more.",
     "Run with --benchmark_repetitions=6, and without --benchmark_report_aggregates_only."},
    {"jmh", "Run JMH with -f 5 or more.", "Run JMH with -rf json."},
    {"criterion", "Give each side the folders of several runs."},
    {"benchmarkdotnet", "Run with --launchCount 5 or more, and --exporters fulljson.",
     "Run a newer BenchmarkDotNet with --exporters fulljson."},
    {"hyperfine", "Run hyperfine with --runs 10 or more."},
    {"pytest-benchmark", "Run pytest with --benchmark-min-rounds=10 or more.",
     "Run pytest with --benchmark-json=FILE, or add --benchmark-save-data."},
    {"perfloom-results", "Give `bench` more --rounds, or a longer --max-time."},
};

static struct harness harness_of(const struct pfl_result_cell *cell)
{
    struct harness found = {0};
    for (size_t i = 0; cell && i < COUNT_OF(harnesses); i++)
        found = pfl_str_is(cell->format, harnesses[i].format) ? harnesses[i] : found;
    found.to_repeat = found.to_repeat ? found.to_repeat : "Give each side six runs or more.";
    found.to_keep = found.to_keep ? found.to_keep : "Give the single runs, or a folder of several files for each side.";
    return found;
}

static void put_need(struct pfl_buffer *out, struct comparison_row row, const struct pfl_pairing *pairing)
{
    if (pfl_str_is(row.reason, "too_few")) {
        pfl_puts(out, isnan(row.low) ? "there are too few runs. "
                                     : "the runs are too few, or too noisy, to rule out a large slowdown. ");
        pfl_puts(out, row.by_file ? "Each file counts as one run, so give each side more files."
                                  : harness_of(pairing->candidate_cell).to_repeat);
    } else if (pfl_str_is(row.reason, "summary_only")) {
        bool of_candidate = pairing->candidate && !pairing->candidate->values.count;
        pfl_putf(out, "a file holds only a summary. %s",
                 harness_of(of_candidate ? pairing->candidate_cell : pairing->baseline_cell).to_keep);
    } else if (pfl_str_is(row.reason, "other_unit")) {
        pfl_putf(out,
                 "some values of `%.*s` are in a unit that cannot be converted to %.*s. Use one unit in all files.",
                 STR_ARGS(row.metric), STR_ARGS(row.unit.size ? row.unit : pfl_cstr("a bare number")));
    } else if (pfl_str_is(row.reason, "baseline_failed")) {
        pfl_puts(out, "a run of the baseline failed. Measure it again.");
    } else if (pfl_str_is(row.reason, "skipped")) {
        pfl_puts(out, "it was skipped. Run it, or leave it out.");
    } else {
        pfl_putf(out, "it is not known whether a lower `%.*s` is better. Say --gate %.*s:lower or --gate %.*s:higher.",
                 STR_ARGS(row.metric), STR_ARGS(row.metric), STR_ARGS(row.metric));
    }
}

// Benchmarks in which no metric decides are pfl_examine_cells()'s to name, and so is work that was left running.
static pfl_error *examine_reason(const struct pfl_comparison_plan *plan, const struct pfl_batch *rows,
                                 const char *reason, struct pfl_findings *findings)
{
    SCOPED_NAME_LIST(names);
    size_t first = 0;
    for (size_t i = 0; i < rows->rows; i++) {
        struct comparison_row row = comparison_get(rows, i);
        if (!row.gated || !row.decides || !pfl_str_is(row.reason, reason))
            continue;
        first = names.count ? first : i;
        pfl_name_list_add(&names, row.benchmark, row.config);
    }
    if (!names.count)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_puts(&message, "No verdict on ");
    pfl_name_list_put(&message, &names);
    pfl_puts(&message, ": ");
    put_need(&message, comparison_get(rows, first), &plan->pairings.at[first]);
    return warn(findings, reason, &message);
}

static pfl_error *examine_design(const struct pfl_comparison_plan *plan, const struct pfl_batch *rows,
                                 struct pfl_findings *findings)
{
    bool unpaired = false, allows_drift = false, noisy = false, has_cpu = false;
    struct pfl_str assumed = {0};
    for (size_t i = 0; i < rows->rows; i++) {
        struct comparison_row row = comparison_get(rows, i);
        bool is_amount = plan->of_profiles && (pfl_str_is(row.unit, "bytes") || !row.decides);
        unpaired |= !row.paired && row.level > 0 && !is_amount;
        allows_drift |= row.allows_drift && row.level > 0;
        noisy |= row.paired && row.gated && pfl_str_is(row.metric, "wall") && pfl_str_is(row.verdict, "inconclusive");
        has_cpu |= pfl_str_is(row.metric, "cpu");
        if (pfl_str_is(row.verdict, "slower") && plan->pairings.at[i].baseline->about.unclear)
            assumed = row.metric;
    }
    SCOPED_BUFFER(message);
    if (assumed.at) {
        pfl_putf(&message,
                 plan->criteria.metric.at ? "--gate %.*s means that lower is better."
                                          : "A lower `%.*s` is taken to be better.",
                 STR_ARGS(assumed));
        pfl_putf(&message, " If it is a rate, say --gate %.*s:higher.", STR_ARGS(assumed));
        TRY(warn(findings, "taken_as_cost", &message));
    }
    if (unpaired) {
        pfl_puts(&message, "These runs were not interleaved, so drift of the machine cannot be told from a change. ");
        if (plan->of_profiles && !allows_drift)
            pfl_puts(&message, "To rule that out, profile both versions at the same time, or in turns.");
        else if (allows_drift)
            pfl_putf(&message,
                     "A verdict must clear %g%%, the allowance for drift, which --threshold replaces. To find "
                     "smaller changes, give each side several files, or use `perfloom bench`.",
                     PFL_DRIFT_ALLOWANCE * 100);
        else
            pfl_puts(&message, "`perfloom bench` interleaves them.");
        return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("unpaired"), .warning = true}, &message);
    }
    if (!noisy || !has_cpu || plan->is_printed)
        return NULL;
    pfl_puts(&message, "Wall time is too noisy for a verdict in these rounds. If the work is bound by the CPU, "
                       "--gate cpu needs fewer, but cannot see waiting.");
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("noisy_wall_time")}, &message);
}

pfl_error *pfl_examine_comparison(const struct pfl_comparison_plan *plan, const struct pfl_batch *rows,
                                  struct pfl_findings *findings)
{
    static const char *const reasons[] = {"too_few",         "summary_only", "other_unit",
                                          "baseline_failed", "skipped",      "unclear"};
    for (size_t i = 0; i < COUNT_OF(reasons); i++)
        TRY(examine_reason(plan, rows, reasons[i], findings));
    return examine_design(plan, rows, findings);
}

static pfl_error *examine_leftovers(const struct pfl_result_set *set, const char *side, struct pfl_findings *findings)
{
    SCOPED_NAME_LIST(names);
    struct pfl_str left = {0};
    for (const struct pfl_result_cell *cell = set->cells.at; cell < set->cells.at + set->cells.count; cell++) {
        if (!cell->left_running.at)
            continue;
        left = left.at ? left : cell->left_running;
        pfl_name_list_add(&names, cell->benchmark, cell->config);
    }
    if (!names.count)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_name_list_put(&message, &names);
    pfl_putf(&message,
             "%s ended with work still running (%s`%.*s`), which the figures leave out, so there is no verdict. End "
             "the command with `wait`, or start a daemon in --setup.",
             side, names.count > 1 ? "such as " : "", STR_ARGS(left));
    return warn(findings, "left_running", &message);
}

static pfl_error *examine_meaning(const struct pfl_result_set *set, struct pfl_findings *findings)
{
    const struct pfl_result_cell *first = NULL;
    SCOPED_NAME_LIST(ungated);
    for (const struct pfl_result_cell *cell = set->cells.at; cell < set->cells.at + set->cells.count; cell++) {
        first = !first && pfl_cell_is_unclear(cell) ? cell : first;
        if (cell->has_choice && cell->deciding == PFL_NONE)
            pfl_name_list_add(&ungated, cell->benchmark, cell->config);
    }
    SCOPED_BUFFER(message);
    if (ungated.count) {
        pfl_putf(&message, "--gate does not judge what has no metric `%.*s`: ", STR_ARGS(set->criteria.metric));
        pfl_name_list_put(&message, &ungated);
        pfl_putc(&message, '.');
        TRY(warn(findings, "not_gated", &message));
    }
    if (!first)
        return NULL;
    pfl_puts(&message,
             "There is no verdict, since it is not known which of these metrics decides, and in which direction: ");
    size_t count = 0;
    for (size_t i = 0; i < set->results.count && count < MOST_METRICS_NAMED; i++)
        if (&set->cells.at[set->results.at[i].cell] == first)
            pfl_putf(&message, "%s`%.*s`", count++ ? ", " : "", STR_ARGS(set->results.at[i].about.metric));
    pfl_puts(&message, ". Name one with --gate NAME:lower or --gate NAME:higher.");
    return warn(findings, "unclear", &message);
}

static bool has_finding(const struct pfl_findings *findings, const char *rule)
{
    for (size_t i = 0; i < findings->list.count; i++)
        if (pfl_str_is(findings->list.at[i].rule, rule))
            return true;
    return false;
}

pfl_error *pfl_examine_cells(const struct pfl_result_set *set, const char *side, struct pfl_findings *findings)
{
    TRY(examine_leftovers(set, side, findings));
    bool is_told = has_finding(findings, "unclear") || has_finding(findings, "not_gated"); // Of the other side.
    return is_told ? NULL : examine_meaning(set, findings);
}

pfl_error *pfl_examine_harness(const struct pfl_result_set *set, struct pfl_str channel, struct pfl_findings *findings)
{
    if (!channel.at)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message,
             "These are the benchmarks that the harness %s; each of its runs counts once. --gate wall times the whole "
             "command instead.",
             pfl_str_is(channel, "stdout") ? "printed on stdout" : "wrote to {results}");
    if (set->profiles.count)
        pfl_puts(&message, " The profiles are of the whole harness. Give it a fixed number of iterations: in a fixed "
                           "time, slower code only runs less often.");
    return pfl_findings_add(findings, (struct pfl_finding){pfl_cstr("harness")}, &message);
}

pfl_error *pfl_examine_passed_over(const pfl_trace *trace, struct pfl_findings *findings)
{
    const struct pfl_passed_over *files;
    size_t count = pfl_trace_passed_over(trace, &files);
    if (!count)
        return NULL;
    SCOPED_BUFFER(message);
    pfl_putf(&message, "%s looks like results, and was not read: %s.", files[0].path, files[0].why);
    if (count > 1)
        pfl_putf(&message, " Nor %s %s more.", count > 2 ? "were" : "was", pfl_human_count((int64_t)count - 1).text);
    pfl_puts(&message, " Save the results in a format that perfloom reads, or move the file out of the folder.");
    return warn(findings, "passed_over", &message);
}
