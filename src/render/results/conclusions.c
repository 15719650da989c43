// The sentences that end a page, and the causes behind them.
#include "base/text.h"
#include "base/units.h"
#include "render/results/results_page.h"

enum { MOST_SENTENCES = 8, CAUSES_SHOWN = 5, CAUSES_SHOWN_ALONE = 10 };

/** The rows of `causes` for one benchmark, configuration and metric. */
struct span {
    size_t from, to;
};

static bool is_markdown(const struct pfl_results_page *page)
{
    return page->output->sink.format == PFL_MARKDOWN;
}

// In Markdown, more backticks than the name has in all keep it from ending the span.
static void put_name(const struct pfl_results_page *page, struct pfl_buffer *out, struct pfl_str name)
{
    size_t ticks = 1;
    for (size_t i = 0; is_markdown(page) && i < name.size; i++)
        ticks += name.at[i] == '`';
    pfl_put_repeated(out, '`', ticks);
    pfl_puts(out, ticks > 1 ? " " : "");
    pfl_put_printable(out, name);
    pfl_puts(out, ticks > 1 ? " " : "");
    pfl_put_repeated(out, '`', ticks);
}

static void put_verdict(const struct pfl_results_page *page, struct pfl_buffer *out, struct comparison_row row)
{
    const char *strong = is_markdown(page) ? "**" : "";
    if (pfl_str_is(row.verdict, "slower") || pfl_str_is(row.verdict, "faster")) {
        bool rose = row.change > 0, is_time = !isnan(pfl_unit_ns(row.unit)) && !row.higher_is_better;
        pfl_putf(out, "%s%s %s%s (%s to %s)", strong, pfl_human_share(fabs(row.change)).text,
                 is_time ? (rose ? "slower" : "faster") : (rose ? "higher" : "lower"), strong,
                 pfl_human_share(rose ? row.low : -row.high).text, pfl_human_share(rose ? row.high : -row.low).text);
        if (!is_time) {
            pfl_puts(out, " in ");
            put_name(page, out, row.metric);
            pfl_puts(out, pfl_str_is(row.verdict, "slower") ? ", which is worse" : ", which is better");
        }
    } else if (row.verdict.at) {
        bool same = pfl_str_is(row.verdict, "same");
        pfl_putf(out, "%s%s%s%s%s (%s to %s)", strong, same ? "the same" : "inconclusive", strong,
                 same ? " within " : "", same ? pfl_human_share(row.threshold).text : "",
                 pfl_human_change(row.low).text, pfl_human_change(row.high).text);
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
    const struct pfl_batch *causes = &page->tables->of[TABLE_causes];
    bool is_tested = false, is_change = pfl_str_is(row.verdict, "slower") || pfl_str_is(row.verdict, "faster");
    for (size_t i = span.from; i < span.to; i++)
        is_tested |= !isnan(causes_get(causes, i).p_value);
    if (span.to && !pfl_str_is(row.verdict, "same") && lacks_names(causes, span)) {
        pfl_puts(out, "; the cause is unknown, since functions lack names");
        return;
    }
    for (size_t i = span.from; i < span.to && !pfl_str_is(row.verdict, "same"); i++) {
        struct causes_row cause = causes_get(causes, i);
        if ((cause.difference > 0) != ((row.change > 0) != row.higher_is_better) || cause.difference == 0 ||
            (is_tested && !cause.significant) || isnan(cause.share))
            continue;
        pfl_puts(out, "; ");
        put_name(page, out, pfl_bare_name(cause.name));
        if ((is_change || !row.verdict.at) && cause.share > 0)
            pfl_putf(out, " accounts for %s of it", cause.share >= 0.995 ? "all" : pfl_human_share(cause.share).text);
        else
            pfl_putf(out, " changed the most, by %s a run",
                     pfl_human_difference(cause.difference, isnan(pfl_unit_ns(cause.unit)) ? pfl_cstr("") : cause.unit)
                         .text);
        pfl_puts(out, is_tested ? "" : " (untested)");
        return;
    }
    pfl_puts(out, is_tested && is_change ? "; no single cause stands out" : "");
}

static pfl_error *write_sentence(struct pfl_results_page *page, struct comparison_row row, struct span span)
{
    SCOPED_BUFFER(text);
    put_name(page, &text, pfl_results_name(page, (struct pfl_row_key){row.benchmark, row.config}));
    bool is_other_benchmark = pfl_str_order(row.benchmark, row.baseline_benchmark) != 0;
    if (is_other_benchmark || pfl_str_order(row.config, row.baseline_config) != 0) {
        pfl_puts(&text, " against ");
        put_name(page, &text, is_other_benchmark ? row.baseline_benchmark : row.baseline_config);
    }
    pfl_puts(&text, ": ");
    put_verdict(page, &text, row);
    put_cause(page, &text, row, span);
    pfl_putc(&text, '.');
    if (is_markdown(page))
        pfl_putf(&page->output->text, "%s\n", pfl_buffer_cstr(&text));
    else
        pfl_output_wrapped(page->output, 0, pfl_buffer_str(&text));
    return pfl_buffer_check(&text);
}

static void add_cause(struct pfl_results_page *page, struct pfl_grid *grid, struct causes_row cause, bool is_tested)
{
    pfl_grid_adds(grid, pfl_human_difference(cause.difference, cause.unit).text);
    if (is_tested)
        pfl_grid_adds(grid, isnan(cause.low) ? ""
                                             : pfl_buffer_set(&page->text, "%s to %s%s",
                                                              pfl_human_difference(cause.low, cause.unit).text,
                                                              pfl_human_difference(cause.high, cause.unit).text,
                                                              cause.significant ? " *" : ""));
    pfl_grid_adds(grid, pfl_human_value(cause.baseline, cause.unit).text);
    pfl_grid_adds(grid, pfl_human_value(cause.candidate, cause.unit).text);
    bool says_where = pfl_str_is(cause.name, "[unknown]") && cause.module.size;
    pfl_grid_add(grid, says_where ? pfl_cstr(pfl_buffer_set(&page->text, "[unknown] in %.*s", STR_ARGS(cause.module)))
                                  : cause.name);
}

static pfl_error *write_causes(struct pfl_results_page *page, struct span span, size_t most)
{
    const struct pfl_batch *causes = &page->tables->of[TABLE_causes];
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
    size_t end = MIN(span.to, span.from + (page->top ? page->top : most));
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
    TRY(pfl_results_put_grid(page, &grid));
    pfl_page_remark(page->output,
                    pfl_cstr(pfl_buffer_set(
                        &text, "Mean self cost per run, in %.*s. %s", STR_ARGS(causes_get(causes, span.from).metric),
                        is_tested ? "* Significant." : "Untested: that needs several runs on each side.")));
    return NULL;
}

// Those of the row's own metric, or else the first.
static struct span find_causes(const struct pfl_results_page *page, struct pfl_row_index *index,
                               struct comparison_row row)
{
    const struct pfl_batch *causes = &page->tables->of[TABLE_causes];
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

pfl_error *pfl_write_conclusions(struct pfl_results_page *page)
{
    const struct pfl_batch *rows = &page->tables->of[TABLE_comparison], *causes = &page->tables->of[TABLE_causes];
    SCOPED(pfl_row_index_free) struct pfl_row_index index;
    pfl_row_index_init(&index);
    for (size_t i = causes->rows; i--;) {
        struct causes_row cause = causes_get(causes, i);
        TRY(pfl_row_index_add(&index, (struct pfl_row_key){cause.benchmark, cause.config, cause.metric}, true, i));
    }
    size_t deciding = 0, written = 0;
    for (size_t i = 0; i < rows->rows; i++)
        deciding += comparison_get(rows, i).decides;
    bool follows_sentence = false;
    for (size_t i = 0; i < rows->rows && written < (page->top ? page->top : MOST_SENTENCES); i++) {
        struct comparison_row row = comparison_get(rows, i);
        if (!row.decides || isnan(row.change))
            continue;
        struct span span = find_causes(page, &index, row);
        bool matters =
            (row.gated && pfl_str_is(row.verdict, "slower")) || (span.to && pfl_str_is(row.verdict, "faster"));
        if (!matters && (deciding > 3 || !(row.verdict.at || span.to || deciding == 1)))
            continue;
        pfl_puts(&page->output->text, follows_sentence && !is_markdown(page) ? "" : "\n");
        TRY(write_sentence(page, row, span));
        written++;
        follows_sentence = !span.to;
        if (span.to)
            TRY(write_causes(page, span, deciding == 1 ? CAUSES_SHOWN_ALONE : CAUSES_SHOWN));
    }
    return NULL;
}
