// The table `comparison` as a list: a row for each deciding metric, and for any other that changed.
#include "subjects/results/page/results_page.h"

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
        return 4;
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

static void add_row(struct pfl_results_page *page, struct pfl_grid *grid, struct comparison_row row, bool repeats)
{
    struct pfl_str none = pfl_cstr("");
    pfl_results_name_cells(
        page, grid, (struct pfl_row_key){repeats ? none : row.benchmark, repeats ? none : row.config, row.metric});
    pfl_grid_adds(grid, pfl_human_value(row.baseline, row.unit).text);
    pfl_grid_adds(grid, pfl_human_value(row.candidate, row.unit).text);
    pfl_grid_adds(grid, pfl_human_change(row.change).text);
    pfl_grid_adds(grid, isnan(row.low) ? ""
                                       : pfl_buffer_set(&page->text, "%s to %s", pfl_human_change(row.low).text,
                                                        pfl_human_change(row.high).text));
    pfl_grid_adds(grid, pfl_buffer_set(&page->text, row.decides || row.gated ? "%s" : "(%s)", pfl_verdict_words(row)));
}

// hyperfine's commands are compared with another benchmark, which no column names.
static void put_baseline(struct pfl_results_page *page)
{
    const struct pfl_batch *rows = &page->tables->of[TABLE_comparison];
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
    const struct pfl_batch *means = &page->tables->of[TABLE_geometric_means];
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
        pfl_page_remark(page->output, pfl_buffer_str(&page->text));
    }
}

typedef VEC(struct listed) listing;

// The rows of a benchmark stay together. If not all fit, the worst news comes first.
static pfl_error *choose_rows(struct pfl_results_page *page, listing *out)
{
    const struct pfl_batch *rows = &page->tables->of[TABLE_comparison];
    for (size_t i = 0; i < rows->rows; i++) {
        struct comparison_row row = comparison_get(rows, i);
        uint32_t leader = pfl_row_index_find(&page->comparisons, (struct pfl_row_key){row.benchmark, row.config});
        if (is_listed(page, row))
            TRY(VEC_PUSH(out, (struct listed){i, -2 * (int)MIN(leader, i) - !row.decides}));
    }
    for (size_t i = 0; pfl_results_shown(page, out->count) < out->count && i < out->count; i++)
        out->at[i].urgency = urgency_of(comparison_get(rows, out->at[i].row));
    VEC_SORT(out, most_urgent_first);
    return NULL;
}

pfl_error *pfl_write_changes(struct pfl_results_page *page)
{
    const struct pfl_batch *rows = &page->tables->of[TABLE_comparison];
    SCOPED_VEC listing list = {0};
    TRY(choose_rows(page, &list));
    if (!list.count)
        return NULL;
    bool named_metrics = page->names_metrics;
    page->names_metrics |= page->comparisons.metrics.count > 1 || page->tables->of[TABLE_causes].rows;
    SCOPED_GRID(grid);
    pfl_results_name_columns(page, &grid);
    pfl_grid_column(&grid, "baseline", true, PFL_PLAIN);
    pfl_grid_column(&grid, "candidate", true, PFL_PLAIN);
    pfl_grid_column(&grid, "change", true, PFL_STRONG);
    pfl_grid_column(&grid, "interval", true, PFL_FAINT);
    pfl_grid_column(&grid, "verdict", false, PFL_PLAIN);
    struct comparison_row previous = {0};
    for (size_t i = 0; i < pfl_results_shown(page, list.count); i++) {
        struct comparison_row row = comparison_get(rows, list.at[i].row);
        add_row(page, &grid, row,
                i && !row.decides && pfl_str_order(row.benchmark, previous.benchmark) == 0 &&
                    pfl_str_order(row.config, previous.config) == 0);
        previous = row;
    }
    page->names_metrics = named_metrics;
    TRY(pfl_results_put_grid(page, &grid));
    pfl_results_more(page, list.count, "comparison");
    put_baseline(page);
    put_means(page);
    return NULL;
}
