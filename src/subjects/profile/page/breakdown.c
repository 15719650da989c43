// The table of `report --by`, and the list of the busiest programs.
#include "subjects/profile/breakdown.h"

#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"

enum { MOST_PARTS = 20, MOST_PROGRAMS = 4, FEWEST_PROCESSES = 5 };

void pfl_page_breakdown(struct pfl_profile_page *page)
{
    const struct pfl_batch *parts = page->tables->of[TABLE_breakdown];
    size_t count = pfl_rows_of_metric(page, TABLE_breakdown), shown = pfl_list_length(page, MOST_PARTS, count);
    if (!count)
        return;
    const char *by = pfl_page_format(page->output, "%.*s", STR_ARGS(breakdown_get(parts, 0).by));
    enum pfl_breakdown kind = pfl_breakdown_named(by);
    bool of_frames = kind == PFL_BY_MODULE || kind == PFL_BY_FILE;
    SCOPED_GRID(grid);
    grid.fitted = grid.distinct = true;
    pfl_grid_column(&grid, of_frames ? "  self" : " share", true, PFL_PLAIN);
    if (of_frames)
        pfl_grid_column(&grid, " total", true, PFL_PLAIN);
    pfl_grid_column(&grid,
                    pfl_str_is(page->metric.unit, "ns") ? of_frames ? "self time" : "time"
                    : of_frames                         ? "self cost"
                                                        : "cost",
                    true, PFL_PLAIN);
    bool has_counts = page->metric.count; // A heap profile, for one, does not tell how many samples it has.
    if (has_counts)
        pfl_grid_column(&grid, page->of_slices ? "calls" : "samples", true, PFL_PLAIN);
    pfl_grid_column(&grid, by, false, PFL_PLAIN);
    for (size_t i = 0; i < count; i++) {
        struct breakdown_row row = breakdown_get(parts, i);
        if (!pfl_page_row(page->output, &grid, i < shown, row.name))
            break;
        pfl_add_share(&grid, page, row.self);
        if (of_frames)
            pfl_add_share(&grid, page, row.total);
        pfl_grid_amount(&grid, row.self, row.unit);
        if (has_counts)
            pfl_grid_amount(&grid, row.count, pfl_cstr(""));
        pfl_grid_add(&grid, row.name.at ? row.name : pfl_cstr(kind == PFL_BY_LABEL ? "[none]" : "[unknown]"));
    }
    pfl_page_table(page->output, &grid, PFL_CARD("breakdown", pfl_page_format(page->output, "By %s", by)));
    if (shown < count)
        pfl_page_remarkf(page->output, "… and %zu more, which --top N shows", count - shown)->forms = PFL_TEXT_ONLY;
}

struct program {
    struct pfl_str name;
    int64_t total, processes;
};

typedef VEC(struct program) program_list;

static int busiest_first(const void *left, const void *right)
{
    const struct program *a = left, *b = right;
    return a->total != b->total ? ORDER(b->total, a->total) : pfl_str_order(a->name, b->name);
}

static pfl_error *sum_programs(struct pfl_profile_page *page, program_list *out)
{
    SCOPED_MAP(index);
    SCOPED_MAP(processes);
    for (size_t i = 0, count = pfl_rows_of_metric(page, TABLE_track_profile); i < count; i++) {
        struct track_profile_row row = track_profile_get(page->tables->of[TABLE_track_profile], i);
        pfl_name name = pfl_page_name(page->output, row.process);
        size_t slot = MIN(pfl_map_get(&index, 0, name), out->count), known = processes.count;
        if (slot == out->count)
            TRY(VEC_PUSH(out, (struct program){row.process}));
        TRY(pfl_map_put(&index, 0, name, slot));
        TRY(pfl_map_put(&processes, name, (uint64_t)row.pid, 0));
        out->at[slot].total += row.total;
        out->at[slot].processes += processes.count > known;
    }
    VEC_SORT(out, busiest_first);
    return NULL;
}

pfl_error *pfl_page_programs(struct pfl_profile_page *page, bool *is_shown)
{
    SCOPED_VEC program_list programs = {0};
    if (page->metric.processes >= FEWEST_PROCESSES && !page->metric.ranks && !page->of_slices)
        TRY(sum_programs(page, &programs));
    *is_shown = programs.count > 1 && (int64_t)programs.count < page->metric.processes;
    if (!*is_shown)
        return NULL;
    size_t shown = pfl_list_length(page, MOST_PROGRAMS, programs.count);
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, pfl_str_is(page->metric.unit, "ns") ? "time" : "events", true, PFL_PLAIN);
    pfl_grid_column(&grid, "processes", true, PFL_PLAIN);
    pfl_buffer_set(&page->text, "busiest programs");
    if (shown < programs.count)
        pfl_putf(&page->text, ", of %s", pfl_human_count((int64_t)programs.count).text);
    pfl_grid_column(&grid, pfl_buffer_cstr(&page->text), false, PFL_PLAIN);
    for (size_t i = 0; i < programs.count && pfl_page_row(page->output, &grid, i < shown, programs.at[i].name); i++) {
        pfl_add_share(&grid, page, programs.at[i].total);
        pfl_grid_amount(&grid, programs.at[i].total, page->metric.unit);
        pfl_grid_amount(&grid, programs.at[i].processes, pfl_cstr(""));
        pfl_grid_add(&grid, programs.at[i].name.size ? programs.at[i].name : pfl_cstr("[unknown]"));
    }
    pfl_page_table(page->output, &grid, PFL_CARD("programs", "Programs", "Processes of one name count together."));
    return NULL;
}
