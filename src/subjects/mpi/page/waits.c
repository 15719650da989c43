// The tables of where a parallel program waits, and for whom.
#include "base/text.h"
#include "subjects/mpi/matching/calls.h"
#include "subjects/mpi/page/parts.h"

enum { MOST_WAITS = 3, MOST_CALLERS = 3, MOST_ROWS = 500, FEWEST_ROWS = 20 };

// Sums the rows of one kind and call path, and moves `next` past them.
static struct waits_row sum_group(const struct pfl_batch *waits, size_t *next)
{
    struct waits_row sum = waits_get(waits, *next);
    while (++*next < waits->rows) {
        struct waits_row row = waits_get(waits, *next);
        if (pfl_str_order(row.kind, sum.kind) != 0 || pfl_str_order(row.call_path, sum.call_path) != 0)
            break;
        sum.duration += row.duration;
        sum.count += row.count;
    }
    return sum;
}

static void put_callers(struct pfl_buffer *out, struct pfl_str path)
{
    pfl_buffer_set(out, "%s", path.size ? "" : "no region");
    for (unsigned level = 0; path.size && level <= MOST_CALLERS; level++) {
        const char *mark = memrchr(path.at, ';', path.size), *name = mark ? mark + 1 : path.at;
        pfl_puts(out, level ? " ← " : "");
        pfl_put_str(out, pfl_bare_name((struct pfl_str){name, (size_t)(path.at + path.size - name)}));
        path.size = mark ? (size_t)(mark - path.at) : 0;
    }
}

pfl_error *pfl_page_waits(const struct pfl_mpi_section *section)
{
    const struct pfl_batch *waits = section->tables->of[TABLE_waits];
    if (!waits->rows)
        return NULL;
    int64_t total = efficiency_get(section->tables->of[TABLE_efficiency], 0).total;
    SCOPED_GRID(grid);
    grid.fitted = true;
    grid.most_rows = pfl_mpi_room(section, MOST_ROWS, FEWEST_ROWS);
    grid.table = "waits";
    pfl_grid_column(&grid, " share", true, PFL_PLAIN);
    pfl_grid_column(&grid, "waiting", true, PFL_PLAIN);
    pfl_grid_column(&grid, "calls", true, PFL_PLAIN);
    pfl_grid_column(&grid, "kind", false, PFL_PLAIN);
    pfl_grid_column(&grid, "in ← called from", false, PFL_PLAIN);
    SCOPED_BUFFER(callers);
    for (size_t next = 0, place = 0; next < waits->rows; place++) {
        struct waits_row sum = sum_group(waits, &next);
        if (!pfl_page_row(section->page, &grid, place < (section->top ? section->top : MOST_WAITS),
                          (struct pfl_str){0}))
            break;
        pfl_grid_percent(&grid, sum.duration, total);
        pfl_add_time(&grid, sum.duration);
        pfl_add_count(&grid, sum.count);
        pfl_grid_add(&grid, sum.kind);
        put_callers(&callers, sum.call_path);
        pfl_grid_add(&grid, pfl_buffer_str(&callers));
    }
    pfl_page_table(section->page, &grid,
                   PFL_CARD(.id = "waits", .title = "Waits", .about = "Shares are of all time in regions."));
    return pfl_buffer_check(&callers);
}

/** The waits for one track. */
struct cause {
    uint32_t track;
    int64_t duration, calls, waiters;
    int64_t most, current;      /**< The waiting in its costliest kind and call path, and in the one being summed. */
    size_t most_row, group_row; /**< Where those two start in `waits`. */
};

static pfl_error *sum_causes(const struct pfl_batch *waits, const char *kind, struct cause *causes)
{
    SCOPED_MAP(pairs);
    for (size_t first = 0, end = 0; first < waits->rows; first = end) {
        struct waits_row group = sum_group(waits, &end);
        if (kind && !pfl_str_is(group.kind, kind))
            continue;
        for (size_t i = first; i < end; i++) {
            struct waits_row row = waits_get(waits, i);
            struct cause *cause = &causes[row.cause];
            cause->duration += row.duration;
            cause->calls += row.count;
            cause->waiters += pfl_map_get(&pairs, row.cause, row.track) == PFL_NONE;
            TRY(pfl_map_put(&pairs, row.cause, row.track, 0));
            cause->current = (cause->group_row == first ? cause->current : 0) + row.duration;
            cause->group_row = first;
            if (cause->current > cause->most) {
                cause->most = cause->current;
                cause->most_row = first;
            }
        }
    }
    return NULL;
}

static int most_waited_for_first(const void *left, const void *right)
{
    const struct cause *a = left, *b = right;
    return a->duration != b->duration ? ORDER(b->duration, a->duration) : ORDER(a->track, b->track);
}

// `kind` is NULL for all waits.
static pfl_error *put_waited_for(const struct pfl_mpi_section *section, const char *kind, struct pfl_choice choice)
{
    const struct pfl_batch *waits = section->tables->of[TABLE_waits];
    const pfl_page_track_list *tracks = &section->tracks;
    SCOPED_FREE struct cause *causes = NULL;
    TRY(ALLOCATE(causes, tracks->count));
    TRY(sum_causes(waits, kind, causes));
    int64_t waiting = 0;
    for (uint32_t track = 0; track < tracks->count; track++) {
        causes[track].track = track;
        waiting += causes[track].duration;
    }
    qsort(causes, tracks->count, sizeof *causes, most_waited_for_first);

    SCOPED_GRID(grid);
    grid.most_rows = pfl_mpi_room(section, MOST_ROWS, FEWEST_ROWS);
    grid.table = "waits";
    pfl_grid_column(&grid, "waited for", false, PFL_PLAIN);
    const char *const figures[] = {"share", "waiting", "calls", "waiters", "its own waits", "outside MPI"};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        pfl_grid_column(&grid, figures[i], true, PFL_PLAIN);
    pfl_grid_column(&grid, "mostly in ← called from", false, PFL_PLAIN);
    SCOPED_BUFFER(callers);
    for (const struct cause *cause = causes; cause < causes + tracks->count; cause++) {
        const struct pfl_page_track *track = &tracks->at[cause->track];
        if (track->named && cause->duration)
            pfl_page_keep(section->page, track->label);
        // Under a filter, the root of a finding may have no waits for it in view. It still gets its row.
        if (!cause->duration && (kind || !pfl_page_keeps(section->page, track->label)))
            continue;
        pfl_page_row(section->page, &grid, false, track->label);
        pfl_grid_add(&grid, track->label);
        pfl_grid_percent(&grid, cause->duration, waiting);
        pfl_add_time(&grid, cause->duration);
        pfl_add_count(&grid, cause->calls);
        pfl_add_count(&grid, cause->waiters);
        pfl_add_time(&grid, track->busy == PFL_NULL_I64 ? PFL_NULL_I64 : track->waited);
        pfl_add_time(&grid, track->busy);
        put_callers(&callers, waits_get(waits, cause->most_row).call_path);
        pfl_grid_add(&grid, cause->duration ? pfl_buffer_str(&callers) : pfl_cstr(""));
    }
    pfl_page_table(section->page, &grid,
                   PFL_CARD(.id = "waited-for", .title = "Who was waited for",
                            .about = "Shares are of the waiting in this table. One that has long waits of its own may "
                                     "only pass a delay on.",
                            .choices = {choice}, .extra = true));
    return pfl_buffer_check(&callers);
}

static bool has_kind(const struct pfl_batch *waits, const char *kind)
{
    for (size_t i = 0; i < waits->rows; i++)
        if (pfl_str_is(waits_get(waits, i).kind, kind))
            return true;
    return false;
}

pfl_error *pfl_page_waited_for(const struct pfl_mpi_section *section)
{
    const char *kinds[PFL_WAIT_KINDS];
    size_t count = 0;
    for (enum pfl_wait_kind kind = PFL_NO_WAIT + 1; kind < PFL_WAIT_KINDS; kind++)
        if (has_kind(section->tables->of[TABLE_waits], pfl_wait_kinds[kind].name))
            kinds[count++] = pfl_wait_kinds[kind].name;
    if (count < 2)
        return count ? put_waited_for(section, NULL, (struct pfl_choice){0}) : NULL;
    TRY(put_waited_for(section, NULL, (struct pfl_choice){"Kind", pfl_cstr(PFL_ALL_KINDS)}));
    for (size_t i = 0; i < count; i++)
        TRY(put_waited_for(section, kinds[i], (struct pfl_choice){"Kind", pfl_cstr(kinds[i])}));
    return NULL;
}
