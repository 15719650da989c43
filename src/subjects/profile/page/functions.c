// The lists of the costliest functions or regions, and of where threads left the CPU.
#include "subjects/profile/page/profile.h"

#include "base/text.h"
#include "subjects/profile/tables.h"

// The first list gives way to whatever stands above it, so that a report stays within a screen.
enum { SCREEN_LINES = 40, LINES_OF_THE_REST = 19, LINES_AFTER_WAITS = 12, FEWEST_BY_SELF = 5 };
enum { MOST_BY_SELF = 10, MOST_BY_TOTAL = 5, MOST_OFF_CPU = 6 };

static pfl_error *put_functions(struct pfl_profile_page *page, const char *what, const uint32_t *rows, size_t count)
{
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, "  self", true, PFL_PLAIN);
    pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    if (page->of_slices) {
        pfl_grid_column(&grid, "self time", true, PFL_PLAIN);
        pfl_grid_column(&grid, "    calls", true, PFL_PLAIN);
    }
    pfl_grid_column(&grid, pfl_buffer_set(&page->text, "%s%s", page->of_slices ? "region" : "function", what), false,
                    PFL_PLAIN);
    if (!page->of_slices)
        pfl_grid_column(&grid, "module", false, PFL_FAINT);
    for (size_t i = 0; i < count; i++) {
        struct profile_row row = profile_get(&page->tables->of[TABLE_profile], rows[i]);
        pfl_add_share(&grid, page, row.self);
        pfl_add_share(&grid, page, row.total);
        if (page->of_slices) {
            pfl_grid_adds(&grid, pfl_human_time(row.self).text);
            pfl_grid_adds(&grid, pfl_human_count(row.count).text);
        }
        pfl_grid_add(&grid, row.name);
        if (!page->of_slices)
            pfl_grid_add(&grid, row.module);
    }
    pfl_page_table(page->output, &grid, PFL_CARD(0));
    return NULL;
}

static int by_total(const void *left, const void *right, void *totals)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(((const int64_t *)totals)[b], ((const int64_t *)totals)[a]);
    return order ? order : ORDER(a, b);
}

pfl_error *pfl_page_functions(struct pfl_profile_page *page)
{
    struct profile_arrays profile = profile_of(&page->tables->of[TABLE_profile]);
    size_t count = pfl_rows_of_metric(page, TABLE_profile), with_self = 0;
    SCOPED_FREE uint32_t *rows = NULL;
    TRY(ALLOCATE(rows, count));
    bool has_callers = false;
    for (uint32_t i = 0; i < count; i++) {
        rows[i] = i;
        with_self += profile.count[i] || profile.self[i];
        has_callers |= profile.total[i] != profile.self[i];
    }
    size_t by_self = SCREEN_LINES - (page->with_waits ? LINES_AFTER_WAITS : LINES_OF_THE_REST);
    by_self -= MIN(pfl_page_lines_filled(page->output), by_self - FEWEST_BY_SELF);
    bool both = page->off_cpu.off_cpu && !page->metric.off_cpu; // Then off-CPU time takes the place of the totals.
    TRY(put_functions(page, both ? ", on CPU" : "", rows,
                      pfl_list_length(page, MIN(by_self, MOST_BY_SELF), with_self)));
    if (!has_callers || ((both || page->with_waits) && !page->top))
        return NULL;
    qsort_r(rows, count, sizeof *rows, by_total, profile.total);
    return put_functions(page, ", by total", rows, pfl_list_length(page, MOST_BY_TOTAL, count));
}

pfl_error *pfl_page_off_cpu(struct pfl_profile_page *page)
{
    const struct pfl_batch *stops = &page->tables->of[TABLE_off_cpu];
    if (!stops->rows)
        return NULL;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "time", true, PFL_PLAIN);
    pfl_grid_column(&grid, "off CPU in ← called from", false, PFL_PLAIN);
    for (size_t i = 0; i < pfl_list_length(page, MOST_OFF_CPU, stops->rows); i++) {
        struct off_cpu_row row = off_cpu_get(stops, i);
        pfl_grid_adds(&grid, pfl_human_percent(row.duration, page->off_cpu.total).text);
        pfl_grid_adds(&grid, pfl_human_time(row.duration).text);
        pfl_buffer_set(&page->text, "%.*s%s%.*s", STR_ARGS(pfl_bare_name(row.name)), row.caller.at ? " ← " : "",
                       STR_ARGS(row.caller.at ? pfl_bare_name(row.caller) : row.caller));
        pfl_grid_add(&grid, pfl_buffer_str(&page->text));
    }
    pfl_page_table(page->output, &grid, PFL_CARD(0));
    return NULL;
}
