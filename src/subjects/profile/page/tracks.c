// The list of the busiest threads or ranks.
#include "subjects/profile/page/profile.h"
#include "subjects/profile/tables.h"

enum { MOST_TRACKS = 4 };

static pfl_error *index_off_cpu(const struct pfl_profile_page *page, struct pfl_map *rows)
{
    const struct pfl_batch *tracks = page->tables->of[TABLE_track_profile];
    for (size_t i = 0; i < tracks->rows; i++)
        if (pfl_str_order(track_profile_get(tracks, i).metric, page->off_cpu.metric) == 0)
            TRY(pfl_map_put(rows, 0, track_profile_get(tracks, i).track, i));
    return NULL;
}

static int64_t off_cpu_time(const struct pfl_profile_page *page, const struct pfl_map *rows, uint32_t track)
{
    uint32_t row = pfl_map_get(rows, 0, track);
    return row == PFL_NONE ? 0 : track_profile_get(page->tables->of[TABLE_track_profile], row).total;
}

pfl_error *pfl_page_tracks(struct pfl_profile_page *page)
{
    const struct pfl_batch *tracks = page->tables->of[TABLE_track_profile];
    size_t count = pfl_rows_of_metric(page, TABLE_track_profile), shown = pfl_list_length(page, MOST_TRACKS, count);
    if (count < 2)
        return NULL;
    bool with_mpi = false, with_off_cpu = page->off_cpu.off_cpu && !page->metric.off_cpu;
    for (size_t i = 0; i < count; i++)
        with_mpi |= track_profile_get(tracks, i).busy != track_profile_get(tracks, i).total;
    SCOPED_MAP(off_cpu_rows);
    if (with_off_cpu)
        TRY(index_off_cpu(page, &off_cpu_rows));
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
    grid.table = "track_profile";
    for (size_t i = 0; i < count; i++) {
        struct track_profile_row row = track_profile_get(tracks, i);
        if (!pfl_page_row(page->output, &grid, i < shown, row.name))
            break;
        if (with_mpi)
            pfl_grid_percent(&grid, row.total - row.busy, row.total);
        else
            pfl_add_share(&grid, page, row.total);
        pfl_grid_amount(&grid, row.busy, row.unit);
        if (with_off_cpu)
            pfl_grid_amount(&grid, off_cpu_time(page, &off_cpu_rows, row.track), pfl_cstr("ns"));
        pfl_grid_add(&grid, row.name);
    }
    pfl_page_table(page->output, &grid,
                   PFL_CARD("tracks", page->metric.ranks == page->metric.tracks ? "Ranks" : "Threads"));
    return NULL;
}
