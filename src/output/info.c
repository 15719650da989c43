#include "output/info.h"
#include "base/number.h"
#include "base/text.h"
#include "table/schemas/common.h"
#include "table/schemas/listings.h"

enum { MOST_METRICS = 12, WIDEST_KEY = 40 };

static void put_metadata(const struct pfl_table_set *tables, struct pfl_buffer *text, struct pfl_page *page)
{
    const struct pfl_batch *metadata = tables->of[TABLE_metadata], *metrics = tables->of[TABLE_metrics];
    size_t width = strlen("metrics");
    for (size_t i = 0; i < metadata->rows; i++) {
        size_t key_width = pfl_text_width(metadata_get(metadata, i).key);
        width = key_width <= WIDEST_KEY ? MAX(width, key_width) : width;
    }
    pfl_page_gap(page);
    for (size_t i = 0; i < metadata->rows; i++)
        pfl_page_item(page, PFL_FAINT, metadata_get(metadata, i).key, width + 2, metadata_get(metadata, i).value);
    text->size = 0;
    for (size_t i = 0; i < MIN(metrics->rows, MOST_METRICS); i++)
        pfl_putf(text, "%s%.*s", i ? ", " : "", STR_ARGS(metrics_get(metrics, i).metric));
    if (metrics->rows > MOST_METRICS)
        pfl_putf(text, " and %zu more", metrics->rows - MOST_METRICS);
    if (metrics->rows)
        pfl_page_item(page, PFL_FAINT, pfl_cstr("metrics"), width + 2, pfl_buffer_str(text));
}

static pfl_error *put_contents(const struct pfl_batch *contents, struct pfl_buffer *text, struct pfl_page *page)
{
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "table", false, PFL_PLAIN);
    pfl_grid_column(&grid, "rows", true, PFL_PLAIN);
    pfl_grid_column(&grid, "columns, after source", false, PFL_FAINT);
    for (size_t i = 0; i < contents->rows; i++) {
        struct contents_row row = contents_get(contents, i);
        pfl_grid_add(&grid, row.table);
        pfl_grid_adds(&grid, row.rows == PFL_NULL_I64 ? "computed" : pfl_human_count(row.rows).text);
        text->size = 0;
        for (size_t at = strlen("source,"); at < row.columns.size; at++)
            pfl_putc(text, row.columns.at[at] == ',' ? ' ' : row.columns.at[at]);
        pfl_grid_add(&grid, pfl_buffer_str(text));
    }
    pfl_page_table(page, &grid, PFL_CARD(0));
    return NULL;
}

pfl_error *pfl_write_info(const struct pfl_table_set *tables, struct pfl_page *page)
{
    struct sources_row source = sources_get(tables->of[TABLE_sources], 0);
    SCOPED_BUFFER(text);
    pfl_buffer_set(&text, "%.*s%s%.*s", STR_ARGS(source.format), source.version.at ? " " : "",
                   STR_ARGS(source.version));
    pfl_page_title(page, source.path, source.format.at ? pfl_buffer_str(&text) : pfl_cstr("not a recording"));
    put_metadata(tables, &text, page);
    TRY(put_contents(tables->of[TABLE_contents], &text, page));

    const struct pfl_batch *diagnostics = tables->of[TABLE_diagnostics];
    pfl_page_gap(page);
    if (!diagnostics->rows)
        pfl_page_sentence(page, pfl_cstr("Nothing was lost."));
    for (size_t i = 0; i < diagnostics->rows; i++) {
        struct diagnostics_row row = diagnostics_get(diagnostics, i);
        pfl_buffer_set(&text, "%.*s; %.*s", STR_ARGS(row.message), STR_ARGS(row.remedy));
        pfl_page_finding(page, row.severity, pfl_buffer_str(&text), NULL);
    }
    return pfl_buffer_check(&text);
}
