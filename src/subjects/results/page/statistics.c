// The statistics of each benchmark, and the runs that failed.
#include "base/lines.h"
#include "base/text.h"
#include "subjects/results/page/results_page.h"

enum { MOST_OTHER_METRICS = 3, LINES_OF_STDERR = 8 };

static struct benchmarks_row find_row(struct pfl_results_page *page, struct pfl_row_key key)
{
    uint32_t index = pfl_row_index_find(&page->benchmarks, key);
    return index == PFL_NONE ? (struct benchmarks_row){.median = NAN}
                             : benchmarks_get(page->tables->of[TABLE_benchmarks], index);
}

static void add_row(struct pfl_results_page *page, struct pfl_grid *grid, struct benchmarks_row row,
                    const struct pfl_str *others, size_t other_count)
{
    pfl_results_name_cells(page, grid, (struct pfl_row_key){row.benchmark, row.config, row.metric});
    pfl_grid_amount(grid, row.count, pfl_cstr(""));
    if (isnan(row.median))
        pfl_grid_adds(grid, row.failed ? "FAILED" : row.error.at ? "skipped" : "");
    else
        pfl_grid_value(grid, row.median, row.unit);
    pfl_grid_tint(grid, row.failed ? PFL_ALARM : PFL_PLAIN);
    double figures[] = {row.mean, row.stddev, row.min, row.p95, row.max};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        pfl_grid_value(grid, figures[i], row.unit);
    for (size_t i = 0; i < other_count; i++) {
        struct benchmarks_row other = find_row(page, (struct pfl_row_key){row.benchmark, row.config, others[i]});
        pfl_grid_value(grid, other.median, other.unit);
    }
}

pfl_error *pfl_write_statistics(struct pfl_results_page *page, const char *side)
{
    const struct pfl_batch *rows = page->tables->of[TABLE_benchmarks];
    SCOPED_VEC VEC(size_t) deciding = {0};
    bool all_decide = true;
    for (size_t i = 0; i < rows->rows; i++) {
        struct benchmarks_row row = benchmarks_get(rows, i);
        bool one_decides =
            pfl_row_index_find(&page->benchmarks, (struct pfl_row_key){row.benchmark, row.config}) != PFL_NONE;
        if (row.decides || !one_decides) // Where no metric decides, each gets a row.
            TRY(VEC_PUSH(&deciding, i));
        all_decide &= one_decides;
    }
    page->names_metrics |= !all_decide;
    if (!deciding.count)
        return NULL;
    struct pfl_str metric = benchmarks_get(rows, deciding.at[0]).metric, others[MOST_OTHER_METRICS];
    SCOPED_GRID(grid);
    pfl_results_name_columns(page, &grid);
    pfl_grid_column(&grid, "n", true, PFL_FAINT);
    bool is_plain = page->names_metrics || page->benchmarks.metrics.count == 1;
    pfl_grid_column(&grid, is_plain ? "median" : pfl_buffer_set(&page->text, "median %.*s", STR_ARGS(metric)), true,
                    PFL_STRONG);
    pfl_grid_column(&grid, "mean", true, PFL_PLAIN);
    pfl_grid_extra_column(&grid, "std", true);
    pfl_grid_extra_column(&grid, "min", true);
    pfl_grid_column(&grid, "p95", true, PFL_PLAIN);
    pfl_grid_column(&grid, "max", true, PFL_PLAIN);
    size_t other_count = 0, unshown = 0;
    for (size_t i = 0; all_decide && i < page->benchmarks.metrics.count; i++) {
        struct pfl_str other = page->benchmarks.metrics.at[i];
        if (!page->names_metrics && pfl_str_order(other, metric) == 0)
            continue;
        unshown += other_count == MOST_OTHER_METRICS;
        if (other_count == MOST_OTHER_METRICS)
            continue;
        others[other_count++] = other;
        pfl_grid_column(&grid, pfl_buffer_set(&page->text, "%.*s", STR_ARGS(other)), true, PFL_PLAIN);
    }
    for (size_t i = 0; i < deciding.count; i++) {
        struct benchmarks_row row = benchmarks_get(rows, deciding.at[i]);
        if (pfl_results_row(page, &grid, i, (struct pfl_row_key){row.benchmark, row.config}))
            add_row(page, &grid, row, others, other_count);
    }
    grid.table = "benchmarks";
    pfl_results_table(page, &grid,
                      PFL_CARD("benchmarks", "Benchmarks", .choices = {{side ? "Side" : NULL, pfl_cstr(side)}},
                               .extra = side != NULL));
    pfl_results_more(page, deciding.count, "benchmarks", PFL_TEXT_ONLY);
    if (unshown)
        pfl_page_remark(page->output,
                        pfl_cstr(pfl_buffer_set(&page->text, "The table benchmarks has %zu more metric%s.", unshown,
                                                pfl_plural((int64_t)unshown))));
    return NULL;
}

static void put_tail(struct pfl_page *output, struct pfl_str text)
{
    size_t lines = 0;
    for (struct pfl_str rest = text; rest.size;)
        lines += pfl_take_line(&rest).size != 0;
    while (text.size) {
        struct pfl_str line = pfl_take_line(&text);
        if (!line.size || lines-- > LINES_OF_STDERR)
            continue;
        pfl_page_quote(output, line);
    }
}

pfl_error *pfl_write_failures(struct pfl_results_page *page, const struct pfl_batch *benchmarks, const char *side)
{
    SCOPED_BUFFER(text);
    size_t count = 0;
    for (size_t i = 0; i < benchmarks->rows; i++) {
        struct benchmarks_row row = benchmarks_get(benchmarks, i);
        count += row.failed != 0;
        if (!row.failed || pfl_results_shown(page, count) < count)
            continue;
        if (count == 1)
            pfl_page_gap(page->output);
        struct pfl_str name = pfl_results_name(page, (struct pfl_row_key){row.benchmark, row.config});
        if (pfl_str_starts(row.error, pfl_buffer_set(&text, "%.*s%s: ", STR_ARGS(name), side)))
            text.size = 0; // The error names the program itself.
        pfl_put_str(&text, row.error);
        if (row.count || row.failed > 1)
            pfl_putf(&text, " (%s run%s)", pfl_human_count(row.failed).text, pfl_plural(row.failed));
        pfl_page_keep(page->output, name);
        pfl_page_item(page->output, PFL_ALARM, pfl_cstr("failed"), strlen("warning  "), pfl_buffer_str(&text));
        put_tail(page->output, row.error_output);
    }
    pfl_results_more(page, count, "benchmarks", PFL_ALL_FORMS);
    return pfl_buffer_check(&text);
}
