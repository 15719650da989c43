// A suite's matrix: a row for each configuration, with its ratio to the baseline in each benchmark, and their mean.
#include "base/text.h"
#include "subjects/results/page/results_page.h"

enum { MOST_BENCHMARKS = 24, MOST_CONFIGS = 60, CELL_WIDTH = 20, GAP = 2, WIDEST_NAME = 40, MARKDOWN_COLUMNS = 6 };

bool pfl_suits_matrix(const struct pfl_results_page *page)
{
    const struct pfl_row_index *all = &page->benchmarks;
    return page->tables->of[TABLE_geometric_means]->rows && page->names_benchmarks && all->configs.count > 2 &&
           all->configs.count <= MOST_CONFIGS && all->benchmarks.count <= MOST_BENCHMARKS;
}

static const char *put_ratio(struct pfl_buffer *text, double ratio, double low, double high)
{
    pfl_buffer_set(text, "%s×", pfl_human_ratio(ratio).text);
    if (!isnan(low) && !isnan(high))
        pfl_putf(text, " (%s–%s)", pfl_human_ratio(low).text, pfl_human_ratio(high).text);
    return pfl_buffer_cstr(text);
}

static const char *describe_cell(struct pfl_results_page *page, struct pfl_row_key key, enum pfl_style *style)
{
    uint32_t measured = pfl_row_index_find(&page->benchmarks, key),
             compared = pfl_row_index_find(&page->comparisons, key);
    if (measured == PFL_NONE)
        return "";
    struct benchmarks_row own = benchmarks_get(page->tables->of[TABLE_benchmarks], measured);
    struct comparison_row row = compared == PFL_NONE ? (struct comparison_row){.change = NAN}
                                                     : comparison_get(page->tables->of[TABLE_comparison], compared);
    *style = own.failed ? PFL_ALARM : pfl_verdict_style(row.verdict);
    if (isnan(row.change))
        return own.failed ? "FAILED" : pfl_buffer_set(&page->text, "%s", pfl_human_value(own.median, own.unit).text);
    put_ratio(&page->text, 1 + row.change, 1 + row.low, 1 + row.high);
    pfl_puts(&page->text, pfl_str_is(row.verdict, "slower")   ? " ▲"
                          : pfl_str_is(row.verdict, "faster") ? " ▼"
                          : pfl_str_is(row.verdict, "same")   ? " ="
                          : row.verdict.at                    ? " ?"
                                                              : "");
    return pfl_buffer_cstr(&page->text);
}

static const char *describe_mean(struct pfl_results_page *page, struct pfl_str config, bool *is_partial)
{
    const struct pfl_batch *means = page->tables->of[TABLE_geometric_means];
    struct geometric_means_row best = {0};
    bool is_baseline = false;
    for (size_t i = 0; i < means->rows; i++) {
        struct geometric_means_row mean = geometric_means_get(means, i);
        is_baseline |= pfl_str_order(mean.baseline_config, config) == 0;
        best = pfl_str_order(mean.config, config) == 0 && mean.benchmarks > best.benchmarks ? mean : best;
    }
    if (!best.benchmarks)
        return is_baseline ? "baseline" : "";
    put_ratio(&page->text, best.ratio, best.low, best.high);
    bool lacks_some = best.benchmarks < (int64_t)page->benchmarks.benchmarks.count;
    pfl_puts(&page->text, lacks_some ? " *" : "");
    *is_partial |= lacks_some;
    return pfl_buffer_cstr(&page->text);
}

// The column after the last benchmark is that of the means.
static void write_columns(struct pfl_results_page *page, size_t from, size_t to, bool *is_partial)
{
    const struct pfl_row_index *all = &page->benchmarks;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "configuration", false, PFL_PLAIN);
    for (size_t i = from; i < to; i++)
        pfl_grid_column(&grid,
                        i < all->benchmarks.count ? pfl_buffer_set(&page->text, "%.*s", STR_ARGS(all->benchmarks.at[i]))
                                                  : "geometric mean",
                        false, i < all->benchmarks.count ? PFL_PLAIN : PFL_STRONG);
    for (size_t row = 0; row < all->configs.count; row++) {
        struct pfl_str config = all->configs.at[row];
        pfl_grid_add(&grid, config);
        for (size_t i = from; i < to; i++) {
            enum pfl_style style = PFL_PLAIN;
            pfl_grid_adds(&grid, i < all->benchmarks.count
                                     ? describe_cell(page, (struct pfl_row_key){all->benchmarks.at[i], config}, &style)
                                     : describe_mean(page, config, is_partial));
            pfl_grid_tint(&grid, style);
        }
    }
    pfl_results_table(page, &grid, PFL_CARD("configurations", "Configurations"));
}

static size_t count_fitting(const struct pfl_results_page *page)
{
    size_t widest = 0, width = page->output->width;
    for (size_t i = 0; i < page->benchmarks.configs.count; i++)
        widest = MAX(widest, MIN(page->benchmarks.configs.at[i].size, WIDEST_NAME));
    if (!page->output->wraps)
        return page->output->pictures ? MOST_BENCHMARKS + 1 : MARKDOWN_COLUMNS;
    size_t cell = isnan(comparison_get(page->tables->of[TABLE_comparison], 0).low) ? CELL_WIDTH / 2 + GAP : CELL_WIDTH;
    return MAX((width - MIN(width, widest)) / (cell + GAP - 1), 1);
}

void pfl_write_matrix(struct pfl_results_page *page)
{
    size_t columns = page->benchmarks.benchmarks.count + 1, fitting = count_fitting(page);
    size_t blocks = (columns + fitting - 1) / fitting;
    bool is_partial = false, has_verdicts = false, all_speeds = true;
    for (size_t block = 0; block < blocks; block++)
        write_columns(page, columns * block / blocks, columns * (block + 1) / blocks, &is_partial);
    for (size_t i = 0; i < page->tables->of[TABLE_comparison]->rows; i++) {
        struct comparison_row row = comparison_get(page->tables->of[TABLE_comparison], i);
        has_verdicts |= row.verdict.at != NULL;
        all_speeds &= !row.decides || pfl_is_speed(row.metric, row.unit);
    }
    pfl_buffer_set(&page->text, "Ratios to the baseline");
    if (has_verdicts)
        pfl_putf(&page->text, ", with intervals: %s, = same, ? inconclusive.",
                 all_speeds ? "▲ slower, ▼ faster" : "▲ worse, ▼ better");
    else
        pfl_puts(&page->text, ". There are too few runs for verdicts.");
    pfl_puts(&page->text, is_partial ? " * Not of all benchmarks." : "");
    pfl_page_remark(page->output, pfl_buffer_str(&page->text));
}

static void add_median(struct pfl_results_page *page, struct pfl_grid *grid, struct pfl_row_key key)
{
    uint32_t measured = pfl_row_index_find(&page->benchmarks, key),
             compared = pfl_row_index_find(&page->comparisons, key);
    struct benchmarks_row own = measured == PFL_NONE ? (struct benchmarks_row){.median = NAN}
                                                     : benchmarks_get(page->tables->of[TABLE_benchmarks], measured);
    if (compared == PFL_NONE) {
        pfl_grid_value(grid, page->of_two_sides ? NAN : own.median, own.unit);
        return;
    }
    struct comparison_row row = comparison_get(page->tables->of[TABLE_comparison], compared);
    pfl_buffer_set(&page->text, "%s (%s%s%s)", pfl_human_value(row.candidate, row.unit).text,
                   pfl_human_change(row.change).text, isnan(row.change) ? "" : " ", pfl_verdict_words(row));
    pfl_grid_number(grid, pfl_buffer_cstr(&page->text), row.candidate * pfl_chart_factor(row.unit));
    pfl_grid_tint(grid, pfl_verdict_style(row.verdict));
}

void pfl_draw_configurations(struct pfl_results_page *page)
{
    const struct pfl_row_index *all = page->of_two_sides ? &page->comparisons : &page->benchmarks;
    if (all->benchmarks.count < 2 || all->configs.count < 2 || all->configs.count > MOST_CONFIGS)
        return;
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "benchmark", false, PFL_PLAIN);
    for (size_t i = 0; i < all->configs.count; i++)
        pfl_grid_column(&grid, pfl_buffer_set(&page->text, "%.*s", STR_ARGS(all->configs.at[i])), true, PFL_PLAIN);
    for (size_t row = 0; row < all->benchmarks.count; row++) {
        struct pfl_str benchmark = all->benchmarks.at[row];
        for (size_t i = 0; i < all->configs.count; i++)
            if (pfl_page_keeps(page->output,
                               pfl_results_name(page, (struct pfl_row_key){benchmark, all->configs.at[i]})))
                pfl_page_keep(page->output, benchmark);
        pfl_page_row(page->output, &grid, pfl_page_keeps(page->output, benchmark), benchmark);
        pfl_grid_add(&grid, benchmark);
        for (size_t i = 0; i < all->configs.count; i++)
            add_median(page, &grid, (struct pfl_row_key){benchmark, all->configs.at[i]});
    }
    grid.table = "benchmarks";
    pfl_results_table(page, &grid,
                      PFL_CARD("configurations", "Configurations",
                               "The median of each benchmark in each configuration, and its change from its baseline.",
                               .extra = true));
}
