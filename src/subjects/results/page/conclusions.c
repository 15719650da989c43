// The sentences that open and end a page, and the causes behind them.
#include "base/text.h"
#include "base/units.h"
#include "subjects/results/causes.h"
#include "subjects/results/page/results_page.h"
#include "subjects/results/rates.h"

enum { MOST_SENTENCES = 8, CAUSES_SHOWN = 5, CAUSES_SHOWN_ALONE = 10, MOST_EXTRA_CAUSES = 500 };

/** The rows of `causes` for one benchmark, configuration and metric. */
struct span {
    size_t from, to;
};

// A program whose threads wait twice as long for locks is not twice as slow.
static bool is_waiting(struct pfl_str metric)
{
    return pfl_str_is(metric, "delay") || pfl_str_is(metric, "lock") || pfl_str_is(metric, "park") ||
           pfl_str_is(metric, "idle-time");
}

static void put_verdict(const struct pfl_results_page *page, struct pfl_buffer *out, struct comparison_row row)
{
    const char *strong = PFL_STRESS;
    if (pfl_str_is(row.verdict, "slower") || pfl_str_is(row.verdict, "faster")) {
        bool rose = row.change > 0,
             is_time = !isnan(pfl_unit_ns(row.unit)) && !row.higher_is_better && !is_waiting(row.metric);
        const char *way = is_time ? (rose ? "slower" : "faster") : (rose ? "higher" : "lower");
        if (isinf(row.change)) // No share of a baseline of 0 can say it.
            pfl_putf(out, "%s%s%s (from 0 to %s)", strong, way, strong, pfl_human_value(row.candidate, row.unit).text);
        else
            pfl_putf(out, "%s%s %s%s (%s to %s)", strong, pfl_human_share(fabs(row.change)).text, way, strong,
                     pfl_human_share(rose ? row.low : -row.high).text,
                     pfl_human_share(rose ? row.high : -row.low).text);
        if (!is_time) {
            pfl_puts(out, " in ");
            pfl_put_code(out, row.metric);
            pfl_puts(out, pfl_str_is(row.verdict, "slower") ? ", which is worse" : ", which is better");
        }
    } else if (row.verdict.at) {
        bool same = pfl_str_is(row.verdict, "same");
        pfl_putf(out, "%s%s%s%s%s (%s to %s)", strong, same ? "the same" : "inconclusive", strong,
                 same ? " within " : "", same ? pfl_human_share(row.threshold).text : "",
                 pfl_human_change(row.low).text, pfl_human_change(row.high).text);
    } else if (pfl_str_is(row.reason, "failed") || pfl_str_is(row.reason, "missing")) {
        pfl_putf(out, "%s%.*s%s%s", strong, STR_ARGS(row.reason), strong,
                 pfl_str_is(row.reason, "missing") ? " from the candidate" : "");
    } else if (isnan(row.change) || !row.decides) {
        pfl_putf(out, "%sno verdict%s: %s", strong, strong, pfl_verdict_words(row));
    } else {
        pfl_putf(out, "%s, with no verdict: %s", pfl_human_change(row.change).text, pfl_verdict_words(row));
    }
}

// Where code without names makes the largest difference, no cause has a share.
static bool lacks_names(const struct pfl_batch *causes, struct span span)
{
    bool any_unnamed = false;
    for (size_t i = span.from; i < span.to; i++)
        any_unnamed |= pfl_str_is(causes_get(causes, i).name, "[unknown]") && causes_get(causes, i).difference != 0;
    return any_unnamed && isnan(causes_get(causes, span.from).share);
}

// The largest cause in the direction of the change is named, if it is sure or nothing could be tested.
static void put_cause(const struct pfl_results_page *page, struct pfl_buffer *out, struct comparison_row row,
                      struct span span)
{
    const struct pfl_batch *causes = page->tables->of[TABLE_causes];
    bool is_tested = false, is_change = pfl_str_is(row.verdict, "slower") || pfl_str_is(row.verdict, "faster");
    for (size_t i = span.from; i < span.to; i++)
        is_tested |= !isnan(causes_get(causes, i).p_value);
    if (span.to && !isnan(row.change) && !pfl_str_is(row.verdict, "same") && lacks_names(causes, span)) {
        pfl_puts(out, "; the cause is unknown, since functions lack names");
        return;
    }
    for (size_t i = span.from; i < span.to && !isnan(row.change) && !pfl_str_is(row.verdict, "same"); i++) {
        struct causes_row cause = causes_get(causes, i);
        if ((cause.difference > 0) != ((row.change > 0) != row.higher_is_better) || cause.difference == 0 ||
            (is_tested && !cause.significant) || isnan(cause.share) || pfl_str_is(cause.name, PFL_UNEXPLAINED))
            continue;
        pfl_puts(out, "; ");
        pfl_put_code(out, pfl_bare_name(cause.name));
        if ((is_change || !row.verdict.at) && cause.share > 0)
            pfl_putf(out, " accounts for %s of it", cause.share >= 0.995 ? "all" : pfl_human_share(cause.share).text);
        else
            pfl_putf(out, " changed%s by %s a run", i == span.from ? " the most," : "",
                     pfl_human_difference(cause.difference, isnan(pfl_unit_ns(cause.unit)) ? pfl_cstr("") : cause.unit)
                         .text);
        pfl_puts(out, is_tested ? "" : " (untested)");
        return;
    }
    pfl_puts(out, is_tested && is_change ? "; no single cause stands out" : "");
}

static pfl_error *end_sentence(struct pfl_results_page *page, struct pfl_buffer *text)
{
    pfl_putc(text, '.');
    pfl_page_sentence(page->output, pfl_buffer_str(text));
    return pfl_buffer_check(text);
}

static void put_sentence(struct pfl_results_page *page, struct pfl_buffer *text, struct comparison_row row,
                         struct span span)
{
    struct pfl_str name = pfl_results_name(page, (struct pfl_row_key){row.benchmark, row.config});
    pfl_page_keep(page->output, name);
    pfl_put_code(text, name);
    bool is_other_benchmark = pfl_str_order(row.benchmark, row.baseline_benchmark) != 0;
    if (is_other_benchmark || pfl_str_order(row.config, row.baseline_config) != 0) {
        pfl_puts(text, " against ");
        pfl_put_code(text, is_other_benchmark ? row.baseline_benchmark : row.baseline_config);
    }
    pfl_puts(text, ": ");
    put_verdict(page, text, row);
    put_cause(page, text, row, span);
}

static void add_cause(struct pfl_results_page *page, struct pfl_grid *grid, struct causes_row cause, bool is_tested)
{
    pfl_grid_number(grid, pfl_human_difference(cause.difference, cause.unit).text,
                    cause.difference * pfl_chart_factor(cause.unit));
    if (is_tested)
        pfl_grid_adds(grid, isnan(cause.low) ? ""
                                             : pfl_buffer_set(&page->text, "%s to %s%s",
                                                              pfl_human_difference(cause.low, cause.unit).text,
                                                              pfl_human_difference(cause.high, cause.unit).text,
                                                              cause.significant ? " *" : ""));
    pfl_grid_value(grid, cause.baseline, cause.unit);
    pfl_grid_value(grid, cause.candidate, cause.unit);
    bool says_where = pfl_str_is(cause.name, "[unknown]") && cause.module.size;
    pfl_grid_add(grid, says_where ? pfl_cstr(pfl_buffer_set(&page->text, "[unknown] in %.*s", STR_ARGS(cause.module)))
                                  : cause.name);
    pfl_grid_add(grid, cause.module);
}

// The rows after the first `most` are summed. `names_benchmark`: no sentence above the table says whose causes they
// are.
static pfl_error *put_causes(struct pfl_results_page *page, struct span span, size_t most, bool names_benchmark,
                             const struct pfl_card *card)
{
    const struct pfl_batch *causes = page->tables->of[TABLE_causes];
    struct causes_row rest = {.low = NAN, .unit = causes_get(causes, span.from).unit};
    bool is_tested = false;
    for (size_t i = span.from; i < span.to; i++)
        is_tested |= !isnan(causes_get(causes, i).p_value);
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "difference", true, PFL_STRONG);
    if (is_tested)
        pfl_grid_column(&grid, "interval", false, PFL_FAINT);
    pfl_grid_column(&grid, "baseline", true, PFL_PLAIN);
    pfl_grid_column(&grid, "candidate", true, PFL_PLAIN);
    pfl_grid_column(&grid, "cause", false, PFL_PLAIN);
    pfl_grid_extra_column(&grid, "module", false);
    bool has_unexplained = pfl_str_is(causes_get(causes, span.to - 1).name, PFL_UNEXPLAINED);
    span.to -= has_unexplained;
    size_t end = MIN(span.to, span.from + most);
    for (size_t i = span.from; i < span.to; i++) {
        struct causes_row cause = causes_get(causes, i);
        if (i < end) {
            add_cause(page, &grid, cause, is_tested);
            continue;
        }
        rest.difference += cause.difference;
        rest.baseline += cause.baseline;
        rest.candidate += cause.candidate;
    }
    SCOPED_BUFFER(text);
    rest.name = pfl_cstr(pfl_buffer_set(&text, "(%s more)", pfl_human_count((int64_t)(span.to - end)).text));
    if (end < span.to)
        add_cause(page, &grid, rest, is_tested);
    if (has_unexplained)
        add_cause(page, &grid, causes_get(causes, span.to), is_tested);
    pfl_results_table(page, &grid, card);
    struct causes_row first = causes_get(causes, span.from);
    pfl_buffer_set(&text, "Mean self cost per %s", pfl_compares_rates(page->tables, first.metric) ? "second" : "run");
    if (names_benchmark)
        pfl_putf(&text, " of %.*s",
                 STR_ARGS(pfl_results_name(page, (struct pfl_row_key){first.benchmark, first.config})));
    pfl_putf(&text, ", in %.*s. %s", STR_ARGS(first.metric),
             is_tested ? "* Significant." : "Untested: that needs several runs on each side.");
    pfl_page_remark(page->output, pfl_buffer_str(&text));
    return NULL;
}

static pfl_error *write_causes(struct pfl_results_page *page, struct span span, size_t most, bool names_benchmark)
{
    most = page->top ? page->top : most;
    const char *id = span.from ? pfl_page_format(page->output, "causes%zu", span.from) : "causes";
    struct pfl_card card = {id, "Causes", .choices = {{"Show more", pfl_cstr(""), .is_switch = true}}};
    TRY(put_causes(page, span, most, names_benchmark, &card));
    if (!page->output->pictures || span.to - span.from <= most || most >= MOST_EXTRA_CAUSES)
        return NULL;
    card.choices[0].option = pfl_cstr("more");
    card.extra = true;
    return put_causes(page, span, MOST_EXTRA_CAUSES, names_benchmark, &card);
}

// Those of the row's own metric, or else the first.
static struct span find_causes(const struct pfl_results_page *page, struct pfl_row_index *index,
                               struct comparison_row row)
{
    const struct pfl_batch *causes = page->tables->of[TABLE_causes];
    uint32_t first = pfl_row_index_find(index, (struct pfl_row_key){row.benchmark, row.config, row.metric});
    first = first != PFL_NONE ? first : pfl_row_index_find(index, (struct pfl_row_key){row.benchmark, row.config});
    if (first == PFL_NONE)
        return (struct span){0};
    struct span span = {first, first};
    for (; span.to < causes->rows; span.to++) {
        struct causes_row cause = causes_get(causes, span.to);
        if (pfl_row_index_find(index, (struct pfl_row_key){cause.benchmark, cause.config, cause.metric}) != first)
            break;
    }
    return span;
}

static pfl_error *index_causes(const struct pfl_results_page *page, struct pfl_row_index *index)
{
    const struct pfl_batch *causes = page->tables->of[TABLE_causes];
    pfl_row_index_init(index);
    for (size_t i = causes->rows; i--;) {
        struct causes_row cause = causes_get(causes, i);
        TRY(pfl_row_index_add(index, (struct pfl_row_key){cause.benchmark, cause.config, cause.metric}, true, i));
    }
    return NULL;
}

/** From the best to the worst, but a speed-up is more worth telling than no change. */
enum news { NO_NEWS, SAME, INCONCLUSIVE, FASTER, UNJUDGED, MISSING, FAILED, SLOWER, KINDS_OF_NEWS };

static enum news news_of(struct comparison_row row)
{
    return !row.gated                                ? NO_NEWS
           : pfl_str_is(row.verdict, "slower")       ? SLOWER
           : pfl_str_is(row.verdict, "faster")       ? FASTER
           : pfl_str_is(row.verdict, "same")         ? SAME
           : pfl_str_is(row.verdict, "inconclusive") ? INCONCLUSIVE
           : pfl_str_is(row.reason, "failed")        ? FAILED
           : pfl_str_is(row.reason, "missing")       ? MISSING
                                                     : UNJUDGED;
}

static bool is_bigger_news(struct comparison_row row, struct comparison_row other)
{
    return news_of(row) != news_of(other) ? news_of(row) > news_of(other)
                                          : fabs(log1p(row.change)) > fabs(log1p(other.change));
}

static bool has_passed_over(const struct pfl_batch *findings)
{
    for (size_t i = 0; i < findings->rows; i++)
        if (pfl_str_is(findings_get(findings, i).rule, "passed_over"))
            return true;
    return false;
}

static void put_no_change(const struct pfl_results_page *page, struct pfl_buffer *out, const int64_t *counts)
{
    const char *strong = PFL_STRESS;
    int64_t all = counts[SAME] + counts[INCONCLUSIVE];
    if (!counts[INCONCLUSIVE])
        pfl_putf(out, "%s %s comparisons are %sthe same%s", all == 2 ? "Both" : "All",
                 all == 2 ? "of the" : pfl_human_count(all).text, strong, strong);
    else
        pfl_putf(out, "No change was found, but %s of %s comparisons %s %sinconclusive%s",
                 pfl_human_count(counts[INCONCLUSIVE]).text, pfl_human_count(all).text,
                 counts[INCONCLUSIVE] == 1 ? "is" : "are", strong, strong);
}

pfl_error *pfl_write_verdict(struct pfl_results_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison];
    int64_t counts[KINDS_OF_NEWS] = {0};
    size_t worst = 0;
    for (size_t i = 0; i < rows->rows; i++) {
        counts[news_of(comparison_get(rows, i))]++;
        worst = is_bigger_news(comparison_get(rows, i), comparison_get(rows, worst)) ? i : worst;
    }
    if (counts[NO_NEWS] == (int64_t)rows->rows)
        return NULL;
    struct comparison_row row = comparison_get(rows, worst);
    enum news news = news_of(row);
    SCOPED(pfl_row_index_free) struct pfl_row_index index;
    TRY(index_causes(page, &index));
    SCOPED_BUFFER(text);
    if (news <= INCONCLUSIVE && counts[SAME] + counts[INCONCLUSIVE] > 1) {
        put_no_change(page, &text, counts);
    } else {
        put_sentence(page, &text, row, find_causes(page, &index, row));
        page->headline_row = worst + 1;
    }
    if (news == SLOWER && counts[SLOWER] > 1)
        pfl_putf(&text, "; %s more got worse", pfl_human_count(counts[SLOWER] - 1).text);
    if (has_passed_over(page->tables->of[TABLE_findings]))
        pfl_puts(&text, "; not every file of results was read");
    pfl_putc(&text, '.');
    pfl_page_headline(page->output, pfl_buffer_str(&text));
    return pfl_buffer_check(&text);
}

// The profiles of a harness belong to no one of its benchmarks. They are shown if any of those has changed.
static pfl_error *write_harness_causes(struct pfl_results_page *page, struct pfl_row_index *index)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison], *causes = page->tables->of[TABLE_causes];
    for (size_t from = 0; from < causes->rows;) {
        struct causes_row cause = causes_get(causes, from);
        bool has_row = false, has_changed = false;
        for (size_t i = 0; i < rows->rows; i++) {
            struct comparison_row row = comparison_get(rows, i);
            if (!row.decides || pfl_str_order(row.config, cause.config) != 0)
                continue;
            has_row |= pfl_str_order(row.benchmark, cause.benchmark) == 0;
            has_changed |= pfl_str_is(row.verdict, "slower") || pfl_str_is(row.verdict, "faster");
        }
        struct span span = find_causes(
            page, index,
            (struct comparison_row){.benchmark = cause.benchmark, .config = cause.config, .metric = cause.metric});
        if (span.to && has_changed && !has_row)
            TRY(write_causes(page, span, CAUSES_SHOWN_ALONE, true));
        from = MAX(span.to, from + 1);
    }
    return NULL;
}

pfl_error *pfl_write_conclusions(struct pfl_results_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison];
    SCOPED(pfl_row_index_free) struct pfl_row_index index;
    TRY(index_causes(page, &index));
    size_t deciding = 0, written = 0;
    for (size_t i = 0; i < rows->rows; i++)
        deciding += comparison_get(rows, i).decides;
    size_t most_causes = deciding == 1 ? CAUSES_SHOWN_ALONE : CAUSES_SHOWN;
    struct span span = {0};
    if (page->headline_row && !isnan(comparison_get(rows, page->headline_row - 1).change))
        span = find_causes(page, &index, comparison_get(rows, page->headline_row - 1));
    if (span.to)
        TRY(write_causes(page, span, most_causes, deciding > 1));
    bool follows_sentence = false;
    for (size_t i = 0; i < rows->rows && written < (page->top ? page->top : MOST_SENTENCES); i++) {
        struct comparison_row row = comparison_get(rows, i);
        if (!row.decides || isnan(row.change) || i + 1 == page->headline_row)
            continue;
        span = find_causes(page, &index, row);
        bool matters =
            (row.gated && pfl_str_is(row.verdict, "slower")) || (span.to && pfl_str_is(row.verdict, "faster"));
        if (!matters && (deciding > 3 || !(row.verdict.at || span.to || deciding == 1)))
            continue;
        if (!follows_sentence)
            pfl_page_gap(page->output);
        SCOPED_BUFFER(text);
        put_sentence(page, &text, row, span);
        TRY(end_sentence(page, &text));
        written++;
        follows_sentence = !span.to;
        if (span.to)
            TRY(write_causes(page, span, most_causes, false));
    }
    return write_harness_causes(page, &index);
}
