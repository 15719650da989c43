#include "subjects/io/page/parts.h"

#include "subjects/io/rules/findings.h"

enum { BAR_WIDTH = 20, SHORTEST_PATH = 24 };

const char *pfl_io_verdict(double share)
{
    return share >= 0.5                     ? "I/O dominates"
           : share >= 0.1                   ? "I/O is a large part"
           : share >= IO_SHARE_THAT_MATTERS ? "I/O is a small part"
                                            : "I/O is not the problem";
}

static struct pfl_str module_at(const struct pfl_batch *batch, size_t row)
{
    return pfl_batch_text(batch, ((const struct pfl_span *)batch->columns[0])[row]);
}

struct pfl_io_rows pfl_io_rows_of(const struct pfl_io_section *section, pfl_table table, struct pfl_str module)
{
    struct pfl_io_rows rows = {section->tables->of[table], module};
    for (size_t i = 0; i < rows.batch->rows; i++)
        if (pfl_str_order(module_at(rows.batch, i), module) == 0 && !rows.count++)
            rows.first = i;
    return rows;
}

void pfl_io_for_each_layer(struct pfl_io_section *section, pfl_table table, struct pfl_str first,
                           void (*put)(struct pfl_io_section *section, struct pfl_io_rows rows))
{
    struct pfl_io_rows rows = pfl_io_rows_of(section, table, first);
    if (rows.count)
        put(section, rows);
    for (size_t i = 0; section->pictures && i < rows.batch->rows; i += rows.count) {
        rows = pfl_io_rows_of(section, table, module_at(rows.batch, i));
        rows.extra = true;
        if (pfl_str_order(rows.module, first) != 0)
            put(section, rows);
    }
}

void pfl_io_columns(struct pfl_grid *grid, const char *const *headings)
{
    for (; *headings; headings++)
        pfl_grid_column(grid, *headings, true, PFL_PLAIN);
}

static void add_figure(struct pfl_grid *grid, int64_t figure, struct pfl_human text)
{
    if (figure == PFL_NULL_I64)
        pfl_grid_adds(grid, "");
    else
        pfl_grid_number(grid, figure ? text.text : "-", (double)figure);
}

void pfl_io_count_cell(struct pfl_grid *grid, int64_t count)
{
    add_figure(grid, count, pfl_human_count(count));
}

void pfl_io_bytes_cell(struct pfl_grid *grid, int64_t bytes)
{
    add_figure(grid, bytes, pfl_human_bytes(bytes));
}

void pfl_io_time_cell(struct pfl_grid *grid, int64_t ns)
{
    add_figure(grid, ns, pfl_human_time(ns));
}

void pfl_io_share_cell(struct pfl_grid *grid, int64_t part, int64_t whole)
{
    if (whole > 0 && part != 0 && part != PFL_NULL_I64)
        pfl_grid_percent(grid, part, whole);
    else
        pfl_io_count_cell(grid, whole > 0 ? part : 0);
}

void pfl_io_rate_cell(struct pfl_grid *grid, int64_t bytes, int64_t ns)
{
    int64_t rate = bytes > 0 && ns > 0 ? llrint(MIN((double)bytes / (double)ns * 1e9, 0x1p62)) : 0;
    SCOPED_BUFFER(text);
    pfl_grid_number(grid, rate ? pfl_buffer_set(&text, "%s/s", pfl_human_bytes(rate).text) : "-", (double)rate);
}

void pfl_io_path_cell(struct pfl_grid *grid, const struct pfl_page *page, size_t used, struct pfl_str path)
{
    size_t room = MAX(page->width, used + SHORTEST_PATH) - used;
    if (path.size <= room || !page->wraps) {
        pfl_grid_add(grid, path);
        return;
    }
    size_t skipped = path.size - room + 1;
    while (skipped < path.size && (path.at[skipped] & 0xc0) == 0x80)
        skipped++;
    SCOPED_BUFFER(end);
    pfl_grid_adds(grid, pfl_buffer_set(&end, "…%.*s", (int)(path.size - skipped), path.at + skipped));
}

void pfl_io_traffic_columns(struct pfl_grid *grid)
{
    static const char *const headings[] = {"reads", "writes", "read time", "write time", "metadata time"};
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        pfl_grid_extra_column(grid, headings[i], true);
}

void pfl_io_traffic_cells(struct pfl_grid *grid, int64_t reads, int64_t writes, int64_t read_time, int64_t write_time,
                          int64_t metadata_time)
{
    pfl_io_count_cell(grid, reads);
    pfl_io_count_cell(grid, writes);
    pfl_io_time_cell(grid, read_time);
    pfl_io_time_cell(grid, write_time);
    pfl_io_time_cell(grid, metadata_time);
}

bool pfl_io_put_table(struct pfl_io_section *section, struct pfl_grid *grid, const struct pfl_card *card)
{
    bool has_rows = grid->cells.count > grid->columns.count;
    if (has_rows)
        pfl_page_table(section->page, grid, card);
    return has_rows;
}

void pfl_io_extra_remark(struct pfl_io_section *section, const char *text)
{
    pfl_page_remark(section->page, pfl_cstr(text))->forms = PFL_EXTRA;
}

void pfl_io_remark_dropped(struct pfl_page *page, int64_t rows, const char *table)
{
    if (rows <= 0)
        return;
    const char *text = pfl_page_format(page, "The page leaves out %s more row%s; “perfloom table %s” has all.",
                                       pfl_human_count(rows).text, pfl_plural(rows), table);
    pfl_page_remark(page, pfl_cstr(text))->forms = PFL_EXTRA;
}

static void add_bar(struct pfl_grid *grid, int64_t part, int64_t whole)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    size_t length = part > 0 && whole > 0 ? (size_t)ceil(MIN((double)part / (double)whole, 1) * BAR_WIDTH * 8) : 0;
    SCOPED_BUFFER(bar);
    for (size_t i = 0; i < length / 8; i++)
        pfl_puts(&bar, "█");
    pfl_puts(&bar, eighths[length % 8]);
    pfl_grid_add(grid, pfl_buffer_str(&bar));
}

void pfl_io_put_sizes(struct pfl_io_section *section, struct pfl_str module, bool extra,
                      const struct pfl_io_size_bin *bins, size_t count)
{
    int64_t requests = 0;
    for (size_t i = 0; i < count; i++)
        requests += MAX(bins[i].reads, 0) + MAX(bins[i].writes, 0);
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, pfl_buffer_set(&section->text, "%.*s size", STR_ARGS(module)), false, PFL_PLAIN);
    pfl_io_columns(&grid, (const char *[]){"reads", "writes", NULL});
    bool html = section->page->pictures; // It draws the bar of a share itself.
    pfl_grid_column(&grid, html ? "share" : "", html, PFL_FAINT);
    for (const struct pfl_io_size_bin *bin = bins; bin < bins + count; bin++) {
        if (bin->reads <= 0 && bin->writes <= 0)
            continue;
        pfl_grid_add(&grid, bin->name);
        pfl_io_count_cell(&grid, bin->reads);
        pfl_io_count_cell(&grid, bin->writes);
        (html ? pfl_grid_percent : add_bar)(&grid, MAX(bin->reads, 0) + MAX(bin->writes, 0), requests);
    }
    struct pfl_card card = {"size-counts", "Reads and writes in each size range",
                            NULL,          {pfl_io_layer_choice(module)},
                            .half = true,  .extra = extra};
    if (!pfl_io_put_table(section, &grid, &card) || !section->pictures)
        return;
    card.id = "sizes";
    card.title = "Request sizes";
    struct pfl_block *bars = pfl_page_bars(section->page, &card, (struct pfl_axis){"Requests"});
    pfl_bars_series(bars, pfl_cstr("reads"));
    pfl_bars_series(bars, pfl_cstr("writes"));
    for (const struct pfl_io_size_bin *bin = bins; bin < bins + count; bin++)
        pfl_bars_add(bars, pfl_cstr(pfl_buffer_set(&section->text, "%.*s bytes", STR_ARGS(bin->name))),
                     (double[]){(double)MAX(bin->reads, 0), (double)MAX(bin->writes, 0)}, 2);
}
