// How a page of results finds its rows, and names them.
#include "subjects/results/page/results_page.h"

enum { ROWS_ON_A_PAGE = 60 };

void pfl_row_index_init(struct pfl_row_index *index)
{
    *index = (struct pfl_row_index){0};
    pfl_dict_init(&index->names);
}

void pfl_row_index_free(struct pfl_row_index *index)
{
    pfl_dict_free(&index->names);
    pfl_map_free(&index->rows);
    pfl_map_free(&index->seen);
    free(index->benchmarks.at);
    free(index->configs.at);
    free(index->metrics.at);
}

pfl_error *pfl_row_index_add(struct pfl_row_index *index, struct pfl_row_key key, bool decides, size_t row)
{
    struct pfl_str texts[] = {key.benchmark, key.config, key.metric};
    __typeof__(index->benchmarks) *lists[] = {&index->benchmarks, &index->configs, &index->metrics};
    pfl_name codes[COUNT_OF(texts)];
    for (uint32_t i = 0; i < COUNT_OF(texts); i++) {
        TRY(pfl_intern(&index->names, texts[i], &codes[i]));
        if (pfl_map_get(&index->seen, i, codes[i]) == PFL_NONE)
            TRY(VEC_PUSH(lists[i], texts[i]));
        TRY(pfl_map_put(&index->seen, i, codes[i], 0));
    }
    if (decides)
        TRY(pfl_map_put(&index->rows, codes[0], (uint64_t)codes[1] << 32, row));
    return pfl_map_put(&index->rows, codes[0], (uint64_t)codes[1] << 32 | codes[2], row);
}

uint32_t pfl_row_index_find(struct pfl_row_index *index, struct pfl_row_key key)
{
    pfl_name metric = key.metric.at ? pfl_dict_find(&index->names, key.metric) : 0;
    if (key.metric.at && !metric)
        return PFL_NONE;
    return pfl_map_get(&index->rows, pfl_dict_find(&index->names, key.benchmark),
                       (uint64_t)pfl_dict_find(&index->names, key.config) << 32 | metric);
}

pfl_error *pfl_results_page_init(struct pfl_results_page *page)
{
    pfl_row_index_init(&page->benchmarks);
    pfl_row_index_init(&page->comparisons);
    const struct pfl_batch *benchmarks = page->tables->of[TABLE_benchmarks];
    const struct pfl_batch *comparison = page->tables->of[TABLE_comparison];
    struct pfl_str deciding = {0};
    for (size_t i = 0; i < benchmarks->rows + comparison->rows; i++) {
        bool compares = i >= benchmarks->rows;
        size_t at = compares ? i - benchmarks->rows : i;
        struct comparison_row compared = compares ? comparison_get(comparison, at) : (struct comparison_row){0};
        struct benchmarks_row row = compares ? (struct benchmarks_row){compared.benchmark, compared.config,
                                                                       compared.metric, .decides = compared.decides}
                                             : benchmarks_get(benchmarks, at);
        TRY(pfl_row_index_add(compares ? &page->comparisons : &page->benchmarks,
                              (struct pfl_row_key){row.benchmark, row.config, row.metric}, row.decides, at));
        deciding = !deciding.at && row.decides ? row.metric : deciding;
        page->names_metrics |= row.decides && pfl_str_order(deciding, row.metric) != 0;
    }
    page->names_metrics |= !deciding.at;
    const struct pfl_row_index *all = benchmarks->rows ? &page->benchmarks : &page->comparisons;
    page->names_configs = all->configs.count > 1 || (all->configs.count && all->configs.at[0].size);
    page->names_benchmarks = all->benchmarks.count > 1 || !page->names_configs ||
                             (all->benchmarks.count && !pfl_str_is(all->benchmarks.at[0], "bench"));
    return NULL;
}

void pfl_results_page_free(struct pfl_results_page *page)
{
    page->output->failed |= page->text.failed;
    pfl_row_index_free(&page->benchmarks);
    pfl_row_index_free(&page->comparisons);
    pfl_buffer_free(&page->text);
}

size_t pfl_results_shown(const struct pfl_results_page *page, size_t count)
{
    return MIN(count, page->top ? page->top : ROWS_ON_A_PAGE);
}

void pfl_results_more(struct pfl_results_page *page, size_t count, const char *table, enum pfl_forms forms)
{
    size_t rest = count - pfl_results_shown(page, count);
    if (!rest || (page->output->pictures && forms == PFL_TEXT_ONLY))
        return;
    pfl_buffer_set(&page->text, "… and %s more: see --top, or the table %s", pfl_human_count((int64_t)rest).text,
                   table);
    pfl_page_remark(page->output, pfl_buffer_str(&page->text));
}

bool pfl_results_row(struct pfl_results_page *page, struct pfl_grid *grid, size_t place, struct pfl_row_key key)
{
    bool shown = place < pfl_results_shown(page, SIZE_MAX);
    return (shown || page->output->pictures) && pfl_page_row(page->output, grid, shown, pfl_results_name(page, key));
}

void pfl_results_name_columns(const struct pfl_results_page *page, struct pfl_grid *grid)
{
    grid->fitted = true;
    if (page->names_benchmarks)
        pfl_grid_column(grid, "benchmark", false, PFL_PLAIN);
    if (page->names_configs)
        pfl_grid_column(grid, page->names_benchmarks ? "configuration" : "command", false, PFL_PLAIN);
    if (page->names_metrics)
        pfl_grid_column(grid, "metric", false, PFL_PLAIN);
}

void pfl_results_name_cells(const struct pfl_results_page *page, struct pfl_grid *grid, struct pfl_row_key key)
{
    if (page->names_benchmarks)
        pfl_grid_add(grid, key.benchmark);
    if (page->names_configs)
        pfl_grid_add(grid, key.config);
    if (page->names_metrics)
        pfl_grid_add(grid, key.metric);
}

struct pfl_str pfl_results_name(struct pfl_results_page *page, struct pfl_row_key key)
{
    struct pfl_str benchmark = page->names_benchmarks ? key.benchmark : pfl_cstr("");
    return pfl_cstr(pfl_buffer_set(&page->text, "%.*s%s%.*s", STR_ARGS(benchmark),
                                   benchmark.size && key.config.size ? " / " : "", STR_ARGS(key.config)));
}

void pfl_results_table(struct pfl_results_page *page, struct pfl_grid *grid, const struct pfl_card *card)
{
    grid->distinct = true;
    pfl_page_table(page->output, grid, card);
}
