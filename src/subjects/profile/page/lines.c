// The source lines of one function.
#include "subjects/profile/page/profile.h"

#include <inttypes.h>

#include "subjects/profile/tables.h"

enum { MOST_LINES = 20, WIDEST_PATH = 48 };

pfl_error *pfl_page_lines(struct pfl_profile_page *page)
{
    const struct pfl_batch *lines = &page->tables->of[TABLE_lines];
    size_t count = pfl_rows_of_metric(page, TABLE_lines), shown = pfl_list_length(page, MOST_LINES, count);
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    pfl_grid_column(&grid, "line", false, PFL_PLAIN);
    pfl_grid_column(&grid, "function", false, PFL_FAINT);
    bool any_known = false;
    for (size_t i = 0; i < shown; i++) {
        struct lines_row row = lines_get(lines, i);
        pfl_add_share(&grid, page, row.self);
        pfl_add_share(&grid, page, row.total);
        size_t skipped = row.file.size > WIDEST_PATH ? row.file.size - WIDEST_PATH : 0; // The end of a path says most.
        while (skipped && skipped < row.file.size && (row.file.at[skipped] & 0xc0) == 0x80)
            skipped++;
        pfl_buffer_set(&page->text, "%s%.*s", skipped ? "…" : "", (int)(row.file.size - skipped),
                       row.file.at ? row.file.at + skipped : "");
        if (row.line != PFL_NONE)
            pfl_putf(&page->text, ":%" PRIu32, row.line);
        pfl_grid_add(&grid, page->text.size ? pfl_buffer_str(&page->text) : pfl_cstr("unknown"));
        pfl_grid_add(&grid, row.name);
        any_known |= row.line != PFL_NONE;
    }
    pfl_page_table(page->output, &grid, PFL_CARD("lines", "Lines"));
    if (shown < count)
        pfl_page_remark(page->output,
                        pfl_cstr(pfl_buffer_set(&page->text, "… and %zu more, which --top N shows", count - shown)));
    else if (count && !any_known)
        pfl_page_remark(page->output,
                        pfl_cstr("It has no line information. Build it with -g, or install its debug package."));
    return NULL;
}
