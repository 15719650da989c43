// The lists of the costliest functions or regions, and of where threads left the CPU.
#include "subjects/profile/page/profile.h"

#include "base/text.h"
#include "subjects/profile/page/recorded.h"
#include "subjects/profile/page/roles.h"
#include "subjects/profile/page/timeline.h"
#include "subjects/profile/tables.h"

// The first list gives way to whatever stands above it, so that a report stays within a screen.
enum { SCREEN_LINES = 40, LINES_OF_THE_REST = 19, LINES_AFTER_WAITS = 12, FEWEST_BY_SELF = 5 };
/** A script stands for its interpreter if one of its functions has one part in this many. */
enum { OWN_PARTS = 4 };
enum { MOST_BY_SELF = 10, MOST_BY_TOTAL = 5, MOST_OFF_CPU = 6, MOST_IN_HTML = 4000, FEWEST_IN_HTML = 20 };

static void add_column(struct pfl_grid *grid, const char *heading, bool shown)
{
    if (shown)
        pfl_grid_column(grid, heading, true, PFL_PLAIN);
    else
        pfl_grid_extra_column(grid, heading, true);
}

static void begin_functions(struct pfl_profile_page *page, struct pfl_grid *grid, struct summary_row metric,
                            const char *what)
{
    bool of_slices = metric.of_regions, of_time = pfl_str_is(metric.unit, "ns");
    grid->fitted = true;
    add_column(grid, "  self", true);
    add_column(grid, " total", true);
    add_column(grid, of_time ? "self time" : "self cost", of_slices);
    add_column(grid, of_time ? "total time" : "total cost", false);
    add_column(grid, of_slices ? "    calls" : "samples", of_slices);
    pfl_grid_column(grid, pfl_buffer_set(&page->text, "%s%s", of_slices ? "region" : "function", what), false,
                    PFL_PLAIN);
    if (!of_slices)
        pfl_grid_column(grid, "module", false, PFL_FAINT);
}

static void add_function(struct pfl_grid *grid, struct summary_row metric, struct profile_row row)
{
    pfl_grid_percent(grid, row.self, metric.whole);
    pfl_grid_percent(grid, row.total, metric.whole);
    pfl_grid_amount(grid, row.self, metric.unit);
    pfl_grid_amount(grid, row.total, metric.unit);
    pfl_grid_amount(grid, row.count, pfl_cstr(""));
    pfl_grid_add(grid, row.name);
    if (!metric.of_regions)
        pfl_grid_add(grid, row.module);
}

/** Text shows the first `shown`. With pictures, the browser computes all rows. */
static void put_by_self(struct pfl_profile_page *page, const char *what, size_t shown)
{
    const struct pfl_batch *profile = page->tables->of[TABLE_profile];
    struct summary_row metric = page->metric;
    SCOPED_GRID(grid);
    begin_functions(page, &grid, metric, what);
    grid.table = "profile";
    grid.most_rows = MAX(MOST_IN_HTML / page->pages->parts, FEWEST_IN_HTML);
    size_t count = page->output->pictures && !page->pictured ? pfl_rows_of_metric(page, TABLE_profile) : shown;
    for (size_t i = 0; i < count; i++) {
        struct profile_row row = profile_get(profile, i);
        if (pfl_page_row(page->output, &grid, i < shown, row.name))
            add_function(&grid, metric, row);
    }
    const char *about = pfl_page_format(page->output, "Self is its own cost; total adds what it calls.%s",
                                        page->pictured ? " Pick one to see its callers and callees below." : "");
    pfl_page_table(page->output, &grid, PFL_CARD("functions", metric.of_regions ? "Regions" : "Functions", about))
        ->of_profile = page->pictured;
}

static pfl_error *put_pictures(struct pfl_profile_page *page)
{
    SCOPED(pfl_recorded_free) struct pfl_recorded recorded = {0};
    TRY(pfl_read_recorded(page->pages, page->tables, page->output, &recorded));
    TRY(pfl_shared_timeline_add(page->pages->timeline, &recorded));
    return pfl_add_selection(&recorded);
}

static int by_total(const void *left, const void *right, void *totals)
{
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    int order = ORDER(((const int64_t *)totals)[b], ((const int64_t *)totals)[a]);
    return order ? order : ORDER(a, b);
}

static enum pfl_role role_of(const struct pfl_profile_page *page, struct profile_row row)
{
    return page->of_slices ? PFL_ROLE_OWN : pfl_role_of(row.name, row.module, row.self, row.total);
}

// Passes over start-up code, and over an interpreter if any of the program's own functions can be told.
static pfl_error *put_by_total(struct pfl_profile_page *page, pfl_table table)
{
    const struct pfl_batch *profile = page->tables->of[table];
    size_t count = pfl_rows_of_metric(page, table), most = pfl_list_length(page, MOST_BY_TOTAL, count), shown = 0;
    SCOPED_FREE uint32_t *rows = NULL;
    TRY(ALLOCATE(rows, count));
    for (uint32_t i = 0; i < count; i++)
        rows[i] = i;
    qsort_r(rows, count, sizeof *rows, by_total, profile_of(profile).total);
    bool has_own = false;
    for (size_t i = 0; i < count && !has_own && profile_of(profile).total[rows[i]] >= page->metric.total / OWN_PARTS;
         i++)
        has_own = role_of(page, profile_get(profile, rows[i])) == PFL_ROLE_OWN;
    SCOPED_GRID(grid);
    begin_functions(page, &grid, page->metric, ", by total");
    for (size_t i = 0; i < count && shown < most; i++) {
        struct profile_row row = profile_get(profile, rows[i]);
        enum pfl_role role = role_of(page, row);
        if (role == PFL_ROLE_START_UP || (role == PFL_ROLE_INTERPRETER && has_own))
            continue;
        pfl_page_keep(page->output, row.name);
        add_function(&grid, page->metric, row);
        shown++;
    }
    pfl_page_table(page->output, &grid, PFL_CARD("totals", "By total"));
    return NULL;
}

static void put_by_call(struct pfl_profile_page *page, const char *what, size_t usual)
{
    const struct pfl_batch *profile = page->tables->of[TABLE_mpi_profile];
    size_t shown = pfl_list_length(page, usual, pfl_rows_of_metric(page, TABLE_mpi_profile));
    SCOPED_GRID(grid);
    begin_functions(page, &grid, page->metric, pfl_page_format(page->output, " or MPI call%s", what));
    for (size_t i = 0; i < shown && profile_get(profile, i).self; i++)
        add_function(&grid, page->metric, profile_get(profile, i));
    pfl_page_table(
        page->output, &grid,
        PFL_CARD("mpi-calls", "Functions and MPI calls", "All that an MPI call does counts as its own cost."));
}

pfl_error *pfl_page_functions(struct pfl_profile_page *page)
{
    struct profile_arrays profile = profile_of(page->tables->of[TABLE_profile]);
    size_t count = pfl_rows_of_metric(page, TABLE_profile), with_self = 0;
    bool has_callers = false;
    for (uint32_t i = 0; i < count; i++) {
        with_self += profile.count[i] || profile.self[i];
        has_callers |= profile.total[i] != profile.self[i];
    }
    size_t by_self = SCREEN_LINES - (page->with_waits ? LINES_AFTER_WAITS : LINES_OF_THE_REST);
    by_self -= MIN(pfl_page_lines_filled(page->output), by_self - FEWEST_BY_SELF);
    bool both = page->off_cpu.off_cpu && !page->metric.off_cpu; // Then off-CPU time takes the place of the totals.
    const char *what = both ? ", on CPU" : "";
    if (page->elapsed.whole) // The title has the elapsed time, so this says what the shares are of.
        what =
            pfl_page_format(page->output, ", of %s %.*s", pfl_human_amount(page->metric.total, page->metric.unit).text,
                            STR_ARGS(page->metric.metric));
    bool by_call = pfl_rows_of_metric(page, TABLE_mpi_profile);
    if (by_call)
        put_by_call(page, what, MIN(by_self, MOST_BY_SELF));
    if (by_call && !page->output->pictures)
        return both && !page->top ? NULL : put_by_total(page, TABLE_mpi_profile);
    both &= !page->elapsed.whole || page->elapsed.blocked > page->elapsed.running;
    size_t shown = pfl_list_length(page, MIN(by_self, MOST_BY_SELF), with_self);
    if (page->pictured)
        TRY(put_pictures(page));
    put_by_self(page, what, shown);
    if (!has_callers || ((both || page->with_waits) && !page->top))
        return NULL;
    return put_by_total(page, by_call ? TABLE_mpi_profile : TABLE_profile);
}

pfl_error *pfl_page_off_cpu(struct pfl_profile_page *page)
{
    const struct pfl_batch *stops = page->tables->of[TABLE_off_cpu];
    if (!stops->rows)
        return NULL;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "time", true, PFL_PLAIN);
    pfl_grid_column(&grid, "off CPU in ← called from", false, PFL_PLAIN);
    pfl_grid_extra_column(&grid, "count", true);
    grid.table = "off_cpu";
    for (size_t i = 0; i < stops->rows; i++) {
        struct off_cpu_row row = off_cpu_get(stops, i);
        if (!pfl_page_row(page->output, &grid, i < pfl_list_length(page, MOST_OFF_CPU, stops->rows), pfl_cstr("")))
            break;
        pfl_grid_percent(&grid, row.duration, page->off_cpu.whole);
        pfl_grid_amount(&grid, row.duration, pfl_cstr("ns"));
        if (pfl_role_of(row.caller, row.caller_module, 0, 0) == PFL_ROLE_START_UP) // It stopped in its own code.
            row.caller = (struct pfl_str){0};
        pfl_buffer_set(&page->text, "%.*s%s%.*s", STR_ARGS(pfl_bare_name(row.name)), row.caller.at ? " ← " : "",
                       STR_ARGS(row.caller.at ? pfl_bare_name(row.caller) : row.caller));
        pfl_grid_add(&grid, pfl_buffer_str(&page->text));
        pfl_grid_amount(&grid, row.count, pfl_cstr(""));
    }
    pfl_page_table(page->output, &grid, PFL_CARD("off-cpu", "Off the CPU", "Where threads blocked."));
    return NULL;
}
