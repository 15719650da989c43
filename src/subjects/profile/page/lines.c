// The hottest source lines of one function.
#include "subjects/profile/page/profile.h"

#include <inttypes.h>

#include "base/text.h"
#include "output/cut_name.h"
#include "subjects/profile/binaries.h"
#include "subjects/profile/tables.h"

enum { MOST_LINES = 20, WIDEST_PATH = 52, SHARES_WIDTH = 18, NARROWEST_NAME = 8 };

// A long path loses folders at its start. It keeps its base name and the line, even if those do not fit.
static void put_place(struct pfl_buffer *out, struct lines_row row, size_t width)
{
    SCOPED_BUFFER(whole);
    pfl_put_printable(&whole, row.file);
    if (row.line != PFL_NONE)
        pfl_putf(&whole, ":%" PRIu32, row.line);
    const char *all = pfl_buffer_cstr(&whole), *rest = all;
    while (*rest && pfl_text_width(pfl_cstr(rest)) + (rest != all) > width && strchr(rest + 1, '/'))
        rest = strchr(rest + 1, '/');
    pfl_buffer_set(out, "%s%s", !*all ? "unknown" : rest != all ? "…" : "", rest);
    out->failed |= whole.failed;
}

static void put_name(struct pfl_buffer *out, struct pfl_str name, size_t width)
{
    SCOPED_BUFFER(whole);
    pfl_put_printable(&whole, name.size > width ? pfl_bare_name(name) : name);
    out->size = 0;
    pfl_put_cut_name(out, pfl_buffer_str(&whole), width);
    out->failed |= whole.failed;
}

static struct pfl_str module_of(const struct pfl_profile_page *page, struct pfl_str function)
{
    const struct pfl_batch *profile = page->tables->of[TABLE_profile];
    for (size_t i = 0; i < profile->rows; i++)
        if (pfl_str_order(profile_get(profile, i).name, function) == 0)
            return profile_get(profile, i).module;
    return (struct pfl_str){0};
}

pfl_error *pfl_page_lines(struct pfl_profile_page *page)
{
    const struct pfl_batch *lines = page->tables->of[TABLE_lines];
    size_t count = pfl_rows_of_metric(page, TABLE_lines), shown = pfl_list_length(page, MOST_LINES, count);
    size_t room = page->output->wraps ? MAX(page->output->width, SHARES_WIDTH) - SHARES_WIDTH : SIZE_MAX / 2;
    size_t names = 0, places = 0;
    for (size_t i = 0; i < shown; i++)
        names = MAX(names, lines_get(lines, i).name.size);
    size_t for_place = MIN(room - MIN(names, room / 2), WIDEST_PATH);
    for (size_t i = 0; i < shown; i++) {
        put_place(&page->text, lines_get(lines, i), for_place);
        places = MAX(places, pfl_text_width(pfl_buffer_str(&page->text)));
    }
    bool with_names = room >= places + NARROWEST_NAME, any_known = false;
    SCOPED_GRID(grid);
    pfl_grid_column(&grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    pfl_grid_column(&grid, "line", false, PFL_PLAIN);
    if (with_names)
        pfl_grid_column(&grid, "function", false, PFL_FAINT);
    for (size_t i = 0; i < shown; i++) {
        struct lines_row row = lines_get(lines, i);
        pfl_add_share(&grid, page, row.self);
        pfl_add_share(&grid, page, row.total);
        put_place(&page->text, row, for_place);
        pfl_grid_add(&grid, pfl_buffer_str(&page->text));
        if (with_names) {
            put_name(&page->text, row.name, room - places);
            pfl_grid_add(&grid, pfl_buffer_str(&page->text));
        }
        any_known |= row.line != PFL_NONE;
    }
    pfl_page_table(page->output, &grid, PFL_CARD("lines", "Lines"));
    if (shown < count)
        pfl_page_remark(page->output,
                        pfl_cstr(pfl_buffer_set(&page->text, "… and %zu more, which --top N shows", count - shown)));
    else if (count && !any_known)
        pfl_page_remark(page->output, pfl_cstr(pfl_why_no_lines(module_of(page, lines_get(lines, 0).name))));
    return NULL;
}
