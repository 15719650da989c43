// The list of the busiest threads or ranks.
#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"

enum { MOST_TRACKS = 4 };

static int64_t off_cpu_time(const struct pfl_profile_page *page, uint32_t track)
{
    const struct pfl_batch *tracks = &page->tables->of[TABLE_track_profile];
    for (size_t i = 0; i < tracks->rows; i++) {
        struct track_profile_row row = track_profile_get(tracks, i);
        if (row.track == track && pfl_str_order(row.metric, page->off_cpu.metric) == 0)
            return row.total;
    }
    return 0;
}

pfl_error *pfl_page_tracks(struct pfl_profile_page *page)
{
    const struct pfl_batch *tracks = &page->tables->of[TABLE_track_profile];
    size_t count = pfl_rows_of_metric(page, TABLE_track_profile), shown = pfl_list_length(page, MOST_TRACKS, count);
    if (count < 2)
        return NULL;
    bool with_mpi = false, with_off_cpu = page->off_cpu.off_cpu && !page->metric.off_cpu;
    for (size_t i = 0; i < count; i++)
        with_mpi |= track_profile_get(tracks, i).busy != track_profile_get(tracks, i).total;
    SCOPED_GRID(grid);
    grid.fitted = true;
    pfl_grid_column(&grid, with_mpi ? "in MPI" : " share", true, PFL_PLAIN);
    pfl_grid_column(&grid,
                    with_mpi                              ? "outside MPI"
                    : with_off_cpu                        ? "on CPU"
                    : pfl_str_is(page->metric.unit, "ns") ? "time"
                                                          : "events",
                    true, PFL_PLAIN);
    if (with_off_cpu)
        pfl_grid_column(&grid, "off CPU", true, PFL_PLAIN);
    pfl_buffer_set(&page->text, "busiest %s", page->metric.ranks == page->metric.tracks ? "ranks" : "threads");
    if (shown < count)
        pfl_putf(&page->text, ", of %s", pfl_human_count((int64_t)count).text);
    pfl_grid_column(&grid, pfl_buffer_cstr(&page->text), false, PFL_PLAIN);
    for (size_t i = 0; i < shown; i++) {
        struct track_profile_row row = track_profile_get(tracks, i);
        if (with_mpi)
            pfl_grid_adds(&grid, pfl_human_percent(row.total - row.busy, row.total).text);
        else
            pfl_add_share(&grid, page, row.total);
        pfl_grid_adds(&grid, pfl_human_amount(row.busy, row.unit).text);
        if (with_off_cpu)
            pfl_grid_adds(&grid, pfl_human_time(off_cpu_time(page, row.track)).text);
        pfl_grid_add(&grid, row.name);
    }
    pfl_page_table(page->output, &grid, PFL_CARD(0));
    return NULL;
}
