// What a bisection has found, for people.
#include <math.h>

#include "base/number.h"
#include "run/bisect/bisect.h"
#include "subjects/results/page/results_page.h"

static const char *interval_of(struct pfl_page *page, struct pfl_judgement found)
{
    if (isnan(found.low))
        return "";
    return pfl_page_format(page, "%s to %s", pfl_human_change(found.low).text, pfl_human_change(found.high).text);
}

// "wall +10.2% (+9.8% to +10.6%)"
static const char *describe(const struct pfl_bisect *bisect, struct pfl_page *page, struct pfl_judgement found)
{
    return pfl_page_format(page, "%s %s (%s)", bisect->series.at[bisect->followed].metric.name,
                           pfl_human_change(found.change).text,
                           isnan(found.low) ? "too few rounds for an interval" : interval_of(page, found));
}

static size_t count_culprits(const struct pfl_bisect *bisect, bool *has_suspects)
{
    size_t count = 0;
    *has_suspects = false;
    for (size_t i = 0; i < bisect->commits.count; i++) {
        count += bisect->commits.at[i].culprit;
        *has_suspects |= bisect->commits.at[i].suspect;
    }
    return count;
}

// Whether the steps that were found surely come to more than the whole (1), surely to less (-1), or neither (0).
static int compare_steps_with_whole(const struct pfl_bisect *bisect)
{
    double most = 1, least = 1;
    bool any = false;
    for (size_t i = 1; i < bisect->commits.count; i++) {
        const struct pfl_bisect_commit *commit = bisect->commits.at + i;
        if (!commit->culprit && (!commit->suspect || commit->error))
            continue;
        most *= 1 + commit->judgement.high;
        least *= 1 + commit->judgement.low;
        any = true;
    }
    int side = !any ? 0 : (least > 1 + bisect->whole.high) - (most < 1 + bisect->whole.low);
    return bisect->whole.change < 0 ? -side : side;
}

static void write_verdict(const struct pfl_bisect *bisect, struct pfl_page *page)
{
    bool has_suspects;
    size_t culprits = count_culprits(bisect, &has_suspects), first = 0;
    while (culprits && !bisect->commits.at[first].culprit)
        first++;
    const char *verdict = bisect->whole.verdict == PFL_SLOWER ? "Slower" : "Faster", *text;
    const char *whole = bisect->followed == PFL_NONE ? "" : describe(bisect, page, bisect->whole);
    if (bisect->stopped && bisect->to) {
        verdict = bisect->out_of_time ? "Out of time" : "Interrupted";
        text = pfl_page_format(page, "it was comparing %s with %s.", bisect->commits.at[bisect->to].short_hash,
                               bisect->commits.at[bisect->from].short_hash);
    } else if (bisect->whole.verdict == PFL_SAME) {
        verdict = "No change";
        text = pfl_page_format(page, "%s between the two ends.", whole);
    } else if (!bisect_is_change(bisect->whole.verdict)) {
        verdict = "No sure change";
        text = pfl_page_format(page, "%s between the two ends, after %zu rounds.", whole, bisect->whole.rounds);
    } else if (culprits && !has_suspects && compare_steps_with_whole(bisect)) {
        text = pfl_page_format(page, "%s between the two ends, which is %s than the step%s that the search found.",
                               whole, compare_steps_with_whole(bisect) > 0 ? "less" : "more", culprits == 1 ? "" : "s");
    } else if (culprits == 1 && !has_suspects) {
        text =
            pfl_page_format(page, "%s from commit %s on.", describe(bisect, page, bisect->commits.at[first].judgement),
                            bisect->commits.at[first].short_hash);
    } else if (culprits && !has_suspects) {
        text = pfl_page_format(page, "%s, in %zu steps.", whole, culprits);
    } else {
        text = pfl_page_format(page, "%s between the two ends, but %s.", whole,
                               has_suspects ? "commits that cannot be measured hide a step"
                                            : "no single commit makes a sure step");
    }
    pfl_page_verdict(page, pfl_cstr(verdict), pfl_cstr(text));
}

static void write_item(struct pfl_page *page, const char *label, const char *text)
{
    enum { INDENT = 12 };
    pfl_page_item(page, PFL_PLAIN, pfl_cstr(label), INDENT, pfl_cstr(text));
}

static void write_cause(const struct pfl_bisect *bisect, const struct pfl_bisect_commit *commit, struct pfl_page *page)
{
    const struct pfl_batch *causes = bisect->tables.of[TABLE_causes];
    bool is_profiled = false;
    // A function is named only if it has the largest difference in the direction of the step.
    for (size_t i = 0; i < causes->rows; i++) {
        struct causes_row row = causes_get(causes, i);
        if (!pfl_str_is(row.config, commit->hash))
            continue;
        is_profiled = true;
        if ((row.difference > 0) != (commit->judgement.verdict == PFL_SLOWER))
            continue;
        if (!row.significant)
            break;
        write_item(page, "function",
                   pfl_page_format(page, "%.*s in %.*s: %s of CPU time a run (%s to %s)", STR_ARGS(row.name),
                                   STR_ARGS(row.module), pfl_human_difference(row.difference, row.unit).text,
                                   pfl_human_difference(row.low, row.unit).text,
                                   pfl_human_difference(row.high, row.unit).text));
        return;
    }
    if (is_profiled)
        write_item(page, "function", "none stands out in the profiles");
}

static void write_steps(const struct pfl_bisect *bisect, struct pfl_page *page)
{
    for (size_t i = 1; i < bisect->commits.count; i++) {
        const struct pfl_bisect_commit *commit = bisect->commits.at + i;
        if (!commit->culprit && !commit->suspect)
            continue;
        if (commit->culprit || !commit[-1].suspect || !commit[-1].error)
            pfl_page_gap(page);
        write_item(page, commit->culprit ? "commit" : "suspect",
                   pfl_page_format(page, "%s %s", commit->short_hash, commit->subject));
        if (commit->error)
            continue;
        write_item(page, commit->culprit ? "step" : "together", describe(bisect, page, commit->judgement));
        write_cause(bisect, commit, page);
        if (commit->culprit && commit->merged)
            write_item(page, "merge",
                       pfl_page_format(page, "to search its branch, bisect from $(git merge-base %s^1 %s^2) to %s^%u",
                                       commit->short_hash, commit->short_hash, commit->short_hash, commit->merged));
    }
    int excess = bisect->stopped ? 0 : compare_steps_with_whole(bisect);
    if (excess) {
        pfl_page_gap(page);
        pfl_page_remarkf(page, "The two ends differ by %s, so %s.", describe(bisect, page, bisect->whole),
                         excess > 0 ? "other commits go the other way, and may have undone a step"
                                    : "other commits have a part in it too");
    }
}

static void write_commits(const struct pfl_bisect *bisect, struct pfl_page *page)
{
    SCOPED_GRID(grid);
    grid.fitted = true;
    static const char *const headings[] = {"commit", "against", "change", "interval", "rounds", "verdict", "subject"};
    static const bool right[COUNT_OF(headings)] = {[2] = true, [3] = true, [4] = true};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        pfl_grid_column(&grid, headings[i], right[i], PFL_PLAIN);
    for (size_t i = 0; i < bisect->commits.count; i++) {
        const struct pfl_bisect_commit *commit = bisect->commits.at + i;
        struct pfl_judgement found = commit->judgement;
        bool is_judged = found.rounds && !commit->error;
        if (!commit->tried)
            continue;
        pfl_grid_adds(&grid, commit->short_hash);
        pfl_grid_adds(&grid, is_judged ? bisect->commits.at[commit->baseline].short_hash : "");
        pfl_grid_number(&grid, is_judged ? pfl_human_change(found.change).text : "", is_judged ? found.change : NAN);
        pfl_grid_adds(&grid, is_judged ? interval_of(page, found) : "");
        pfl_grid_number(&grid, is_judged ? pfl_human_count((int64_t)found.rounds).text : "", (double)found.rounds);
        pfl_grid_adds(&grid, commit->error ? "skipped" : found.verdict ? pfl_verdict_name(found.verdict) : "");
        pfl_grid_adds(&grid, commit->subject);
    }
    pfl_page_table(page, &grid, PFL_CARD(.id = "bisection", .title = "Commits that were tried"));
}

static void write_remarks(const struct pfl_bisect *bisect, struct pfl_page *page)
{
    enum { MOST_ERRORS = 3 };
    const struct pfl_bench_options *options = &bisect->plan.options;
    size_t built = 0, reused = 0, errors = 0;
    for (size_t i = 0; i < bisect->commits.count; i++) {
        const struct pfl_bisect_commit *commit = bisect->commits.at + i;
        built += commit->was_built;
        reused += commit->was_reused;
        if (commit->error)
            pfl_page_remarkf(page, "Skipped: %s", commit->error)->forms =
                errors++ < MOST_ERRORS ? PFL_ALL_FORMS : PFL_EXTRA;
    }
    if (bisect->also_changed)
        pfl_page_remarkf(page, "Other benchmarks that changed, and were not followed: %zu.", bisect->also_changed);
    if (bisect->unjudged)
        pfl_page_remarkf(page, "Benchmarks that only one end could measure: %zu.", bisect->unjudged);
    if (reused && bisect->plan.repository.build)
        pfl_page_remarkf(page, "Builds reused from the cache: %zu of %zu.", reused, built);
    if (bisect->stopped && !bisect->to)
        pfl_page_remarkf(page, "The search has ended, but the profiles were cut short.");
    if (bisect->stopped)
        pfl_page_remarkf(page, "%s",
                         options->save ? "The same command with --resume goes on from here."
                                       : "With --save FILE, --resume can go on from where a search stops.");
    else if (!options->explain && count_culprits(bisect, &(bool){0}))
        pfl_page_remarkf(page, "--explain also names the function.");
}

void pfl_bisect_page(const struct pfl_bisect *bisect, struct pfl_page *page)
{
    size_t count = bisect->commits.count - 1;
    bool is_named =
        bisect->followed != PFL_NONE && (bisect_is_change(bisect->whole.verdict) || bisect->series.count == 1);
    pfl_page_title(page,
                   pfl_cstr(is_named
                                ? pfl_page_format(page, "Bisection of %s", bisect->series.at[bisect->followed].name)
                                : "Bisection"),
                   pfl_cstr(pfl_page_format(page, "%s commit%s from %s to %s, threshold %s",
                                            pfl_human_count((int64_t)count).text, count == 1 ? "" : "s",
                                            bisect->commits.at[0].short_hash, bisect->commits.at[count].short_hash,
                                            pfl_human_share(bisect->plan.judging.threshold).text)));
    write_verdict(bisect, page);
    write_steps(bisect, page);
    write_commits(bisect, page);
    write_remarks(bisect, page);
}
