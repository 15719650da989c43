// The page of several I/O logs together.
#include "subjects/io/page/io_page.h"
#include "subjects/io/tables.h"

enum { MOST_ROWS = 5, MOST_STAKES = 3, LOG_FIGURES_WIDTH = 66, STAKE_FIGURES_WIDTH = 56, FILE_FIGURES_WIDTH = 48 };

static const char *const owners[] = {"job", "user", "program"};

/** The rows of one value of `by`, which lie together. */
struct range {
    const struct pfl_batch *batch;
    size_t first, count;
};

static struct range range_of(const struct pfl_io_page *page, const char *by)
{
    struct range range = {&page->tables->of[TABLE_io_combined]};
    for (size_t i = 0; i < range.batch->rows; i++)
        if (pfl_str_is(io_combined_get(range.batch, i).by, by) && !range.count++)
            range.first = i;
    return range;
}

static struct io_combined_row row_of(struct range range, size_t index)
{
    return io_combined_get(range.batch, range.first + index);
}

static void put_opening(struct pfl_io_page *page, struct io_combined_row all)
{
    page->text.size = 0;
    for (size_t i = 0; i < COUNT_OF(owners); i++) {
        int64_t count = (int64_t)range_of(page, owners[i]).count;
        pfl_putf(&page->text, "%s%s %s%s", i ? ", " : "", pfl_human_count(count).text, owners[i], pfl_plural(count));
    }
    SCOPED_BUFFER(label);
    pfl_page_title(page->output, pfl_cstr(pfl_buffer_set(&label, "%s Darshan logs", pfl_human_count(all.logs).text)),
                   pfl_buffer_str(&page->text));
    pfl_buffer_set(&label, "%s", pfl_io_verdict(all.run_time > 0 ? (double)all.io_time / (double)all.run_time : 0));
    pfl_buffer_set(&page->text, "summed over the logs, the slowest ranks spent %s in I/O, %s of the run times of %s.",
                   pfl_human_time(all.io_time).text, pfl_human_percent(all.io_time, all.run_time).text,
                   pfl_human_time(all.run_time).text);
    pfl_page_verdict(page->output, pfl_buffer_str(&label), pfl_buffer_str(&page->text));
}

static pfl_error *put_layers(struct pfl_io_page *page, struct range layers)
{
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "layer", false, PFL_PLAIN);
    pfl_grid_figures(&grid,
                     (const char *[]){"logs", "read", "written", "I/O time", "reading", "writing", "metadata", NULL});
    for (size_t i = 0; i < layers.count; i++) {
        struct io_combined_row row = row_of(layers, i);
        int64_t time = row.read_time + row.write_time + row.metadata_time;
        pfl_grid_add(&grid, row.name);
        pfl_grid_count(&grid, row.logs);
        pfl_grid_bytes(&grid, row.bytes_read);
        pfl_grid_bytes(&grid, row.bytes_written);
        pfl_grid_time(&grid, row.io_time);
        pfl_grid_share(&grid, row.read_time, time);
        pfl_grid_share(&grid, row.write_time, time);
        pfl_grid_share(&grid, row.metadata_time, time);
    }
    TRY(pfl_io_put_grid(page, &grid));
    if (layers.count > 1)
        pfl_page_remark(page->output, pfl_cstr("Layers overlap, so do not add them up."));
    return NULL;
}

static void add_warnings(struct pfl_io_page *page, struct pfl_grid *grid, struct io_combined_row row)
{
    pfl_buffer_set(&page->text, "%s (%.*s)", pfl_human_count(row.warnings).text, STR_ARGS(row.rule));
    pfl_grid_adds(grid, row.warnings ? pfl_buffer_cstr(&page->text) : "-");
}

static pfl_error *put_ranking(struct pfl_io_page *page, const char *by)
{
    struct range range = range_of(page, by);
    bool of_logs = strcmp(by, "log") == 0;
    int64_t count = of_logs ? row_of(range_of(page, "all"), 0).logs : (int64_t)range.count;
    SCOPED_GRID(grid);
    pfl_grid_figures(&grid, (const char *[]){"I/O time", "of run", "moved", of_logs ? NULL : "logs", NULL});
    pfl_grid_column(&grid, "warnings", false, PFL_PLAIN);
    pfl_grid_column(&grid, pfl_buffer_set(&page->text, "%s, of %s", by, pfl_human_count(count).text), false, PFL_PLAIN);
    for (size_t i = 0; range.count > 1 && i < MIN(range.count, pfl_io_list_length(page, MOST_ROWS)); i++) {
        struct io_combined_row row = row_of(range, i);
        pfl_grid_time(&grid, row.io_time);
        pfl_grid_share(&grid, row.io_time, row.run_time);
        pfl_grid_bytes(&grid, row.bytes_read + row.bytes_written);
        if (!of_logs)
            pfl_grid_count(&grid, row.logs);
        add_warnings(page, &grid, row);
        pfl_grid_path(&grid, page->output, LOG_FIGURES_WIDTH - (of_logs ? 10 : 0), row.name);
    }
    return pfl_io_put_grid(page, &grid);
}

struct stake {
    int64_t time;
    size_t row;
};

static int largest_first(const void *left, const void *right)
{
    const struct stake *a = left, *b = right;
    int order = ORDER(b->time, a->time);
    return order ? order : ORDER(a->row, b->row);
}

static pfl_error *add_stakes(struct pfl_io_page *page, struct pfl_grid *grid, const char *by)
{
    struct range range = range_of(page, by);
    SCOPED_VEC VEC(struct stake) stakes = {0};
    for (size_t i = 0; range.count > 1 && i < range.count; i++)
        if (row_of(range, i).at_stake > 0)
            TRY(VEC_PUSH(&stakes, (struct stake){row_of(range, i).at_stake, i}));
    VEC_SORT(&stakes, largest_first);
    for (size_t i = 0; i < MIN(stakes.count, pfl_io_list_length(page, MOST_STAKES)); i++) {
        struct io_combined_row row = row_of(range, stakes.at[i].row);
        pfl_grid_time(grid, row.at_stake);
        pfl_grid_share(grid, row.at_stake, row.io_time);
        add_warnings(page, grid, row);
        pfl_grid_add(grid, row.by);
        pfl_grid_path(grid, page->output, STAKE_FIGURES_WIDTH, row.name);
    }
    return NULL;
}

static pfl_error *put_stakes(struct pfl_io_page *page)
{
    SCOPED_GRID(grid);
    pfl_grid_figures(&grid, (const char *[]){"at stake", "of I/O", NULL});
    pfl_grid_column(&grid, "warnings", false, PFL_PLAIN);
    pfl_grid_column(&grid, "by", false, PFL_FAINT);
    pfl_grid_column(&grid, "most to gain", false, PFL_PLAIN);
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        TRY(add_stakes(page, &grid, owners[i]));
    return pfl_io_put_grid(page, &grid);
}

static pfl_error *put_places(struct pfl_io_page *page, const char *by, const char *heading,
                             struct io_combined_row layer)
{
    struct range range = range_of(page, by);
    SCOPED_GRID(grid);
    pfl_grid_figures(&grid, (const char *[]){"I/O time", "read", "written", "logs", NULL});
    pfl_grid_column(&grid, pfl_buffer_set(&page->text, "%s in %.*s", heading, STR_ARGS(layer.name)), false, PFL_PLAIN);
    for (size_t i = 0, left = pfl_io_list_length(page, MOST_ROWS); i < range.count && left; i++) {
        struct io_combined_row row = row_of(range, i);
        if (pfl_str_order(row.module, layer.name) != 0)
            continue;
        left--;
        pfl_grid_share(&grid, row.io_time, layer.io_time);
        pfl_grid_bytes(&grid, row.bytes_read);
        pfl_grid_bytes(&grid, row.bytes_written);
        pfl_grid_count(&grid, row.logs);
        pfl_grid_path(&grid, page->output, FILE_FIGURES_WIDTH, row.name.at ? row.name : pfl_cstr("unknown"));
    }
    return pfl_io_put_grid(page, &grid);
}

static pfl_error *put_sizes(struct pfl_io_page *page)
{
    struct range sizes = range_of(page, "size");
    int64_t requests = 0;
    for (size_t i = 0; i < sizes.count; i++)
        requests += pfl_str_is(row_of(sizes, i).module, "POSIX") ? row_of(sizes, i).reads + row_of(sizes, i).writes : 0;
    SCOPED_GRID(grid);
    pfl_begin_sizes(page, &grid, pfl_cstr("POSIX"));
    for (size_t i = 0; i < sizes.count; i++) {
        struct io_combined_row row = row_of(sizes, i);
        if (pfl_str_is(row.module, "POSIX"))
            pfl_grid_size_bin(&grid, row.name, row.reads, row.writes, requests);
    }
    return pfl_io_put_grid(page, &grid);
}

pfl_error *pfl_put_combined_page(struct pfl_io_page *page)
{
    put_opening(page, row_of(range_of(page, "all"), 0));
    pfl_put_io_findings(page);
    struct range layers = range_of(page, "layer");
    TRY(put_layers(page, layers));
    TRY(put_stakes(page));
    for (size_t i = 0; i < COUNT_OF(owners); i++)
        TRY(put_ranking(page, owners[i]));
    TRY(put_ranking(page, "log"));
    TRY(put_sizes(page));
    if (layers.count) {
        TRY(put_places(page, "file", "costliest", row_of(layers, 0)));
        TRY(put_places(page, "file_system", "file system", row_of(layers, 0)));
    }
    pfl_page_gap(page->output);
    pfl_page_remark(page->output, pfl_cstr("Name one log for its own report, or narrow these with --job or --uid."));
    return NULL;
}
