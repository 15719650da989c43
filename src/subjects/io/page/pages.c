#include "subjects/io/page/io_page.h"
#include "table/schemas/answers.h"

enum { MOST_FINDINGS = 5, BAR_WIDTH = 20, SHORTEST_PATH = 24 };

const char *pfl_io_verdict(double share)
{
    return share >= 0.5    ? "I/O dominates"
           : share >= 0.1  ? "I/O is a large part"
           : share >= 0.01 ? "I/O is a small part"
                           : "I/O is not the problem";
}

void pfl_put_io_findings(struct pfl_io_page *page)
{
    pfl_page_findings(page->output, (struct pfl_finding_list){&page->tables->of[TABLE_findings],
                                                              MAX(page->top, MOST_FINDINGS), true});
}

void pfl_grid_figures(struct pfl_grid *grid, const char *const *headings)
{
    for (; *headings; headings++)
        pfl_grid_column(grid, *headings, true, PFL_PLAIN);
}

static void add_figure(struct pfl_grid *grid, int64_t figure, struct pfl_human text)
{
    pfl_grid_adds(grid, figure == PFL_NULL_I64 ? "" : figure ? text.text : "-");
}

void pfl_grid_count(struct pfl_grid *grid, int64_t count)
{
    add_figure(grid, count, pfl_human_count(count));
}

void pfl_grid_bytes(struct pfl_grid *grid, int64_t bytes)
{
    add_figure(grid, bytes, pfl_human_bytes(bytes));
}

void pfl_grid_time(struct pfl_grid *grid, int64_t ns)
{
    add_figure(grid, ns, pfl_human_time(ns));
}

void pfl_grid_share(struct pfl_grid *grid, int64_t part, int64_t whole)
{
    add_figure(grid, whole > 0 ? part : 0, pfl_human_percent(part, whole));
}

void pfl_grid_rate(struct pfl_grid *grid, int64_t bytes, int64_t ns)
{
    int64_t rate = bytes > 0 && ns > 0 ? llrint(MIN((double)bytes / (double)ns * 1e9, 0x1p62)) : 0;
    SCOPED_BUFFER(text);
    pfl_grid_adds(grid, rate ? pfl_buffer_set(&text, "%s/s", pfl_human_bytes(rate).text) : "-");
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

void pfl_begin_sizes(struct pfl_io_page *page, struct pfl_grid *grid, struct pfl_str module)
{
    pfl_grid_column(grid, pfl_buffer_set(&page->text, "%.*s size", STR_ARGS(module)), false, PFL_PLAIN);
    pfl_grid_figures(grid, (const char *[]){"reads", "writes", NULL});
    pfl_grid_column(grid, "", false, PFL_FAINT);
}

void pfl_grid_size_bin(struct pfl_grid *grid, struct pfl_str bin, int64_t reads, int64_t writes, int64_t requests)
{
    if (reads <= 0 && writes <= 0)
        return;
    pfl_grid_add(grid, bin);
    pfl_grid_count(grid, reads);
    pfl_grid_count(grid, writes);
    add_bar(grid, MAX(reads, 0) + MAX(writes, 0), requests);
}

void pfl_grid_path(struct pfl_grid *grid, const struct pfl_page *output, size_t used, struct pfl_str path)
{
    size_t room = MAX(output->width, used + SHORTEST_PATH) - used;
    if (path.size <= room || !output->wraps) {
        pfl_grid_add(grid, path);
        return;
    }
    size_t skipped = path.size - room + 1;
    while (skipped < path.size && (path.at[skipped] & 0xc0) == 0x80)
        skipped++;
    SCOPED_BUFFER(end);
    pfl_grid_adds(grid, pfl_buffer_set(&end, "…%.*s", (int)(path.size - skipped), path.at + skipped));
}

pfl_error *pfl_io_put_grid(struct pfl_io_page *page, struct pfl_grid *grid)
{
    if (grid->cells.count <= grid->columns.count)
        return NULL;
    pfl_page_table(page->output, grid, PFL_CARD(0));
    return NULL;
}

static pfl_error *put_page(const struct pfl_pages *pages, const struct pfl_table_set *tables, struct pfl_page *output,
                           pfl_error *(*put)(struct pfl_io_page *page))
{
    struct pfl_io_page page = {tables, output, pages->top};
    pfl_error *error = put(&page);
    error = error ? error : pfl_buffer_check(&page.text);
    pfl_buffer_free(&page.text);
    return error;
}

pfl_error *pfl_write_io_pages(const struct pfl_pages *pages, struct pfl_page *output)
{
    for (size_t i = 0; i < pages->count; i++) {
        TRY(put_page(pages, pages->sources[i], output, pfl_put_log_page));
    }
    return pages->count != 1 ? put_page(pages, pages->combined, output, pfl_put_combined_page) : NULL;
}
