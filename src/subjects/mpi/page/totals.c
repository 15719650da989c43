// The tables behind the lines on imbalance and files.
#include "base/text.h"
#include "subjects/mpi/page/parts.h"

enum { MOST_ROWS = 500, FEWEST_ROWS = 20 };

static void add_figure_columns(struct pfl_grid *grid, const char *const *headings)
{
    while (*headings)
        pfl_grid_column(grid, *headings++, true, PFL_PLAIN);
}

void pfl_page_imbalance(const struct pfl_mpi_section *section)
{
    const struct pfl_batch *regions = section->tables->of[TABLE_imbalance];
    if (!regions->rows)
        return;
    SCOPED_GRID(grid);
    grid.most_rows = pfl_mpi_room(section, MOST_ROWS, FEWEST_ROWS);
    grid.table = "imbalance";
    pfl_grid_column(&grid, "region", false, PFL_PLAIN);
    add_figure_columns(&grid, (const char *[]){"least", "mean", "most", "above the mean", NULL});
    pfl_grid_column(&grid, "most on", false, PFL_PLAIN);
    for (size_t i = 0; i < regions->rows; i++) {
        struct imbalance_row row = imbalance_get(regions, i);
        pfl_page_row(section->page, &grid, false, pfl_bare_name(row.name));
        pfl_grid_add(&grid, row.name);
        pfl_add_time(&grid, row.least);
        pfl_add_time(&grid, row.mean);
        pfl_add_time(&grid, row.most);
        pfl_add_time(&grid, row.excess);
        pfl_grid_add(&grid, row.most_name);
    }
    pfl_page_table(section->page, &grid,
                   PFL_CARD(.id = "imbalance", .title = "Imbalance",
                            .about = "How unevenly the ranks or threads share each region's own time.", .extra = true));
}

void pfl_page_file_totals(const struct pfl_mpi_section *section)
{
    const struct pfl_batch *files = section->tables->of[TABLE_file_totals];
    if (!files->rows)
        return;
    SCOPED_GRID(grid);
    grid.most_rows = pfl_mpi_room(section, MOST_ROWS, FEWEST_ROWS);
    grid.table = "file_totals";
    pfl_grid_column(&grid, "file", false, PFL_PLAIN);
    pfl_grid_column(&grid, "interface", false, PFL_PLAIN);
    add_figure_columns(&grid, (const char *[]){"time", "read", "written", "reads", "writes", NULL});
    for (size_t i = 0; i < files->rows; i++) {
        struct file_totals_row row = file_totals_get(files, i);
        pfl_page_row(section->page, &grid, false, row.file);
        pfl_grid_add(&grid, row.file);
        pfl_grid_add(&grid, row.interface);
        pfl_add_time(&grid, row.duration);
        pfl_grid_amount(&grid, row.bytes_read, pfl_cstr("bytes"));
        pfl_grid_amount(&grid, row.bytes_written, pfl_cstr("bytes"));
        pfl_add_count(&grid, row.reads);
        pfl_add_count(&grid, row.writes);
    }
    pfl_page_table(section->page, &grid, PFL_CARD(.id = "files", .title = "Files", .extra = true));
}
