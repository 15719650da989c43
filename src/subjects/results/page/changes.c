// The table `comparison` as a list, with a row for each deciding metric and for any other that changed, and as a chart.
#include "subjects/results/page/results_page.h"

enum { BAD_NEWS = 4, MOST_INTERVALS = 100, MOST_METRICS_DRAWN = 24 };

struct listed {
    size_t row;
    int urgency;
};

static int most_urgent_first(const void *left, const void *right)
{
    const struct listed *a = left, *b = right;
    return a->urgency != b->urgency ? ORDER(b->urgency, a->urgency) : ORDER(a->row, b->row);
}

static int urgency_of(struct comparison_row row)
{
    if (!row.decides && !row.gated)
        return 0;
    if (pfl_str_is(row.verdict, "slower") || pfl_str_is(row.reason, "failed") || pfl_str_is(row.reason, "missing"))
        return BAD_NEWS;
    return pfl_str_is(row.verdict, "faster") ? 3 : pfl_str_is(row.verdict, "same") ? 1 : 2;
}

static bool is_change(struct comparison_row row)
{
    return pfl_str_is(row.verdict, "slower") || pfl_str_is(row.verdict, "faster");
}

// CPU time is always shown, since it is the steadier clock. Profiles have few metrics, so all are.
static bool is_listed(const struct pfl_results_page *page, struct comparison_row row)
{
    return row.decides || row.gated ||
           (!isnan(row.change) && (pfl_str_is(row.metric, "cpu") || is_change(row) ||
                                   (page->of_two_sides && page->comparisons.benchmarks.count == 1)));
}

static void put_verdict(struct pfl_buffer *out, struct comparison_row row)
{
    pfl_putf(out, row.decides || row.gated ? "%s" : "(%s)", pfl_verdict_words(row));
}

static enum pfl_style style_of(struct comparison_row row)
{
    return urgency_of(row) == BAD_NEWS ? PFL_ALARM : pfl_verdict_style(row.verdict);
}

static void add_row(struct pfl_results_page *page, struct pfl_grid *grid, struct comparison_row row, bool repeats)
{
    struct pfl_str none = pfl_cstr("");
    pfl_results_name_cells(
        page, grid, (struct pfl_row_key){repeats ? none : row.benchmark, repeats ? none : row.config, row.metric});
    pfl_grid_value(grid, row.baseline, row.unit);
    pfl_grid_value(grid, row.candidate, row.unit);
    pfl_grid_number(grid, pfl_human_change(row.change).text, row.change);
    pfl_grid_adds(grid, isnan(row.low) ? ""
                                       : pfl_buffer_set(&page->text, "%s to %s", pfl_human_change(row.low).text,
                                                        pfl_human_change(row.high).text));
    page->text.size = 0;
    put_verdict(&page->text, row);
    pfl_grid_add(grid, pfl_buffer_str(&page->text));
    pfl_grid_tint(grid, style_of(row));
}

// hyperfine's commands are compared with another benchmark, which no column names.
static void put_baseline(struct pfl_results_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison];
    struct comparison_row first = comparison_get(rows, 0);
    if (page->of_two_sides || pfl_str_order(first.benchmark, first.baseline_benchmark) == 0)
        return;
    pfl_buffer_set(&page->text, "The baseline is %.*s.", STR_ARGS(first.baseline_benchmark));
    for (size_t i = 1; i < rows->rows; i++)
        if (pfl_str_order(comparison_get(rows, i).baseline_benchmark, first.baseline_benchmark) != 0)
            pfl_buffer_set(&page->text, "Each baseline is the first command with the same parameters.");
    pfl_page_remark(page->output, pfl_buffer_str(&page->text));
}

static void put_means(struct pfl_results_page *page)
{
    const struct pfl_batch *means = page->tables->of[TABLE_geometric_means];
    for (size_t i = 0; i < pfl_results_shown(page, means->rows); i++) {
        struct geometric_means_row mean = geometric_means_get(means, i);
        if (mean.benchmarks < 2)
            continue;
        pfl_buffer_set(&page->text, "Geometric mean of %s benchmarks%s%.*s: %s", pfl_human_count(mean.benchmarks).text,
                       mean.config.size ? " with " : "", STR_ARGS(mean.config), pfl_human_change(mean.ratio - 1).text);
        if (!isnan(mean.low) && !isnan(mean.high))
            pfl_putf(&page->text, " (%s to %s)", pfl_human_change(mean.low - 1).text,
                     pfl_human_change(mean.high - 1).text);
        if (mean.left_out)
            pfl_putf(&page->text, ", without %s that cannot be compared", pfl_human_count(mean.left_out).text);
        pfl_puts(&page->text, page->output->pictures ? "." : ""); // HTML runs the remarks on a table together.
        pfl_page_remark(page->output, pfl_buffer_str(&page->text));
    }
}

typedef VEC(struct listed) listing;

// The rows of a benchmark stay together. If not all fit, the worst news comes first.
static pfl_error *choose_rows(struct pfl_results_page *page, listing *out)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison];
    for (size_t i = 0; i < rows->rows; i++) {
        struct comparison_row row = comparison_get(rows, i);
        uint32_t deciding = pfl_row_index_find(&page->comparisons, (struct pfl_row_key){row.benchmark, row.config});
        if (is_listed(page, row))
            TRY(VEC_PUSH(out, (struct listed){i, -2 * (int)MIN(deciding, i) - !row.decides}));
    }
    for (size_t i = 0; pfl_results_shown(page, out->count) < out->count && i < out->count; i++)
        out->at[i].urgency = urgency_of(comparison_get(rows, out->at[i].row));
    VEC_SORT(out, most_urgent_first);
    return NULL;
}

pfl_error *pfl_write_changes(struct pfl_results_page *page, bool extra)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison];
    SCOPED_VEC listing list = {0};
    TRY(choose_rows(page, &list));
    if (!list.count)
        return NULL;
    bool named_metrics = page->names_metrics;
    page->names_metrics |= page->comparisons.metrics.count > 1 || page->tables->of[TABLE_causes]->rows;
    SCOPED_GRID(grid);
    pfl_results_name_columns(page, &grid);
    pfl_grid_column(&grid, "baseline", true, PFL_PLAIN);
    pfl_grid_column(&grid, "candidate", true, PFL_PLAIN);
    pfl_grid_column(&grid, "change", true, PFL_STRONG);
    pfl_grid_column(&grid, "interval", true, PFL_FAINT);
    pfl_grid_column(&grid, "verdict", false, PFL_PLAIN);
    struct comparison_row previous = {0};
    for (size_t i = 0; i < list.count; i++) {
        struct comparison_row row = comparison_get(rows, list.at[i].row);
        if (!pfl_results_row(page, &grid, i, (struct pfl_row_key){row.benchmark, row.config}))
            break;
        // A table that the reader can sort needs the names in every row.
        add_row(page, &grid, row,
                i && !page->output->pictures && !row.decides && pfl_str_order(row.benchmark, previous.benchmark) == 0 &&
                    pfl_str_order(row.config, previous.config) == 0);
        previous = row;
    }
    page->names_metrics = named_metrics;
    grid.table = "comparison";
    pfl_results_table(page, &grid, PFL_CARD("comparison", "Comparison", .extra = extra));
    pfl_results_more(page, list.count, "comparison", PFL_TEXT_ONLY);
    put_baseline(page);
    put_means(page);
    return NULL;
}

// If not all fit, the worst news is kept, and whatever the page names.
static pfl_error *draw_metric(struct pfl_results_page *page, struct pfl_str metric)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison];
    SCOPED_VEC listing list = {0};
    bool has_figure = false;
    for (size_t i = 0; i < rows->rows; i++) {
        struct comparison_row row = comparison_get(rows, i);
        if (pfl_str_order(row.metric, metric) != 0)
            continue;
        TRY(VEC_PUSH(&list, (struct listed){i, urgency_of(row) + is_change(row)}));
        has_figure |= !isnan(row.change);
    }
    if (!has_figure)
        return NULL;
    if (list.count > MOST_INTERVALS)
        VEC_SORT(&list, most_urgent_first);
    struct pfl_block *chart = pfl_page_intervals(
        page->output,
        PFL_CARD("changes", "Changes", "The estimate of each change, with its interval. A filled dot is a sure change.",
                 {{"Metric", metric}}));
    SCOPED_BUFFER(note);
    size_t dropped = 0;
    for (size_t i = 0; i < list.count; i++) {
        struct comparison_row row = comparison_get(rows, list.at[i].row);
        struct pfl_str name = pfl_results_name(page, (struct pfl_row_key){row.benchmark, row.config});
        if (i >= MOST_INTERVALS && !pfl_page_keeps(page->output, name)) {
            dropped++;
            continue;
        }
        pfl_buffer_set(&note, "%s%s", pfl_human_change(row.change).text,
                       isnan(row.change) ? ""
                       : row.verdict.at  ? " "
                                         : ", ");
        put_verdict(&note, row);
        pfl_intervals_add(chart, (struct pfl_interval){name, pfl_buffer_str(&note), row.change, row.low, row.high,
                                                       row.threshold, style_of(row)});
    }
    if (dropped)
        pfl_page_remark(page->output,
                        pfl_cstr(pfl_buffer_set(
                            &note, "The worst news comes first, and %s more are left out: see the table comparison.",
                            pfl_human_count((int64_t)dropped).text)));
    return pfl_buffer_check(&note);
}

pfl_error *pfl_draw_changes(struct pfl_results_page *page)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_comparison];
    if (!rows->rows)
        return NULL;
    size_t first = 0, drawn = 1, count = page->comparisons.metrics.count;
    while (first + 1 < rows->rows && !comparison_get(rows, first).decides)
        first++;
    struct pfl_str leading = comparison_get(rows, page->headline_row ? page->headline_row - 1 : first).metric;
    TRY(draw_metric(page, leading));
    for (size_t i = 0; i < count && drawn < MOST_METRICS_DRAWN; i++) {
        if (pfl_str_order(page->comparisons.metrics.at[i], leading) == 0)
            continue;
        TRY(draw_metric(page, page->comparisons.metrics.at[i]));
        drawn++;
    }
    if (drawn < count)
        pfl_page_remark(page->output,
                        pfl_cstr(pfl_buffer_set(&page->text, "The table comparison has %zu more metric%s.",
                                                count - drawn, pfl_plural((int64_t)(count - drawn)))))
            ->forms = PFL_EXTRA;
    return NULL;
}
