// The chart of waits by rank and region. A *unit* is a rank, or a track if there is only one process.
#include <inttypes.h>

#include "base/text.h"
#include "subjects/mpi/page/parts.h"

enum { MOST_BARS = 32, FEWEST_BARS = 8, MOST_SERIES = 6 };

struct bar {
    const struct pfl_page_track *first, *last;
    size_t units;
    bool named;
    double waits[MOST_SERIES];
};

struct layout {
    bool by_rank;
    size_t per_bar;
    VEC(struct bar) bars;
    uint32_t *bar_of; /**< By track. */
};

static void free_layout(struct layout *layout)
{
    free(layout->bars.at);
    free(layout->bar_of);
}

static bool has_several_ranks(const pfl_page_track_list *tracks)
{
    bool several = false;
    for (size_t i = 0; i < tracks->count; i++) {
        if (tracks->at[i].waited && tracks->at[i].rank == PFL_NULL_I64)
            return false;
        several |= tracks->at[i].rank > 0;
    }
    return several;
}

static int by_rank(const void *left, const void *right, void *context)
{
    const struct pfl_page_track *tracks = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return tracks[a].rank != tracks[b].rank ? ORDER(tracks[a].rank, tracks[b].rank) : ORDER(a, b);
}

// Gives each unit within the user's filter a bar.
static pfl_error *find_units(const pfl_page_track_list *tracks, struct layout *out)
{
    out->by_rank = has_several_ranks(tracks);
    TRY(ALLOCATE(out->bar_of, tracks->count));
    SCOPED_VEC VEC(uint32_t) order = {0};
    for (uint32_t i = 0; i < tracks->count; i++)
        if (tracks->at[i].waited ||
            (tracks->at[i].busy != PFL_NULL_I64 && (!out->by_rank || tracks->at[i].rank != PFL_NULL_I64)))
            TRY(VEC_PUSH(&order, i));
    if (order.count)
        qsort_r(order.at, order.count, sizeof *order.at, by_rank, tracks->at);
    for (size_t i = 0; i < order.count; i++) {
        const struct pfl_page_track *track = &tracks->at[order.at[i]];
        if (!i || !out->by_rank || track->rank != tracks->at[order.at[i - 1]].rank)
            TRY(VEC_PUSH(&out->bars, (struct bar){track, track, 1}));
        out->bars.at[out->bars.count - 1].named |= track->named;
        out->bar_of[order.at[i]] = (uint32_t)out->bars.count - 1;
    }
    return NULL;
}

// Neighbours share a bar if there are too many, but a unit that the page names keeps its own.
static pfl_error *merge_neighbours(struct layout *layout, size_t track_count, size_t most)
{
    SCOPED_FREE uint32_t *merged_into = NULL;
    TRY(ALLOCATE(merged_into, layout->bars.count));
    layout->per_bar = (layout->bars.count + most - 1) / most;
    struct bar *bars = layout->bars.at;
    size_t count = 0;
    for (size_t unit = 0; unit < layout->bars.count; unit++) {
        if (unit % layout->per_bar == 0 || bars[unit].named || bars[count - 1].named) {
            bars[count++] = bars[unit];
        } else {
            bars[count - 1].last = bars[unit].last;
            bars[count - 1].units++;
        }
        merged_into[unit] = (uint32_t)count - 1;
    }
    layout->bars.count = count;
    for (size_t track = 0; track < track_count; track++)
        layout->bar_of[track] = merged_into[layout->bar_of[track]];
    return NULL;
}

/** The waits of one kind in one region. */
struct series {
    pfl_name name;
    int64_t duration;
};

typedef VEC(struct series) series_list;

static pfl_name series_name(struct pfl_page *page, struct waits_row row)
{
    struct pfl_str region = row.name.size ? pfl_bare_name(row.name) : pfl_cstr("no region");
    return pfl_page_name(page, pfl_cstr(pfl_page_format(page, "%.*s (%.*s)", STR_ARGS(region), STR_ARGS(row.kind))));
}

static int longest_first(const void *left, const void *right)
{
    const struct series *a = left, *b = right;
    return a->duration != b->duration ? ORDER(b->duration, a->duration) : ORDER(a->name, b->name);
}

static pfl_error *rank_series(struct pfl_page *page, const struct pfl_batch *waits, series_list *out)
{
    SCOPED_MAP(index);
    for (size_t i = 0; i < waits->rows; i++) {
        pfl_name name = series_name(page, waits_get(waits, i));
        size_t found = MIN(pfl_map_get(&index, 0, name), out->count);
        if (found == out->count) {
            TRY(pfl_map_put(&index, 0, name, found));
            TRY(VEC_PUSH(out, (struct series){name}));
        }
        out->at[found].duration += waits_get(waits, i).duration;
    }
    VEC_SORT(out, longest_first);
    return NULL;
}

static const char *label_of(struct pfl_page *page, const struct bar *bar, bool by_ranks)
{
    if (by_ranks && bar->units > 1)
        return pfl_page_format(page, "ranks %" PRId64 "–%" PRId64, bar->first->rank, bar->last->rank);
    if (by_ranks)
        return pfl_page_format(page, "rank %" PRId64, bar->first->rank);
    return bar->units > 1 ? pfl_page_format(page, "%.*s and %zu more", STR_ARGS(bar->first->label), bar->units - 1)
                          : bar->first->label.at;
}

pfl_error *pfl_page_wait_bars(const struct pfl_mpi_section *section)
{
    struct pfl_page *page = section->page;
    const struct pfl_batch *waits = section->tables->of[TABLE_waits];
    if (!waits->rows)
        return NULL;
    SCOPED(free_layout) struct layout layout = {0};
    TRY(find_units(&section->tracks, &layout));
    TRY(merge_neighbours(&layout, section->tracks.count, pfl_mpi_room(section, MOST_BARS, FEWEST_BARS)));
    SCOPED_VEC series_list series = {0};
    TRY(rank_series(page, waits, &series));
    size_t shown = MIN(series.count, MOST_SERIES);
    for (size_t i = 0; i < waits->rows; i++) {
        struct waits_row row = waits_get(waits, i);
        pfl_name name = series_name(page, row);
        size_t place = 0;
        while (place + 1 < shown && series.at[place].name != name)
            place++;
        struct bar *bar = &layout.bars.at[layout.bar_of[row.track]];
        bar->waits[place] += (double)row.duration / (double)bar->units;
    }

    const char *noun = layout.by_rank ? "rank" : "thread";
    const char *about = series.count > 1
                            ? "Time spent waiting for another rank or thread."
                            : pfl_page_format(page, "Time spent waiting for another rank or thread, all in %s.",
                                              pfl_dict_cstr(&page->names, series.at[0].name));
    struct pfl_block *chart = pfl_page_bars(
        page,
        PFL_CARD(.id = "wait-bars", .title = pfl_page_format(page, "Waits by %s and region", noun), .about = about),
        (struct pfl_axis){"Waiting time", "ns"});
    for (size_t i = 0; i < shown; i++)
        pfl_bars_series(chart, i + 1 == shown && shown < series.count ? pfl_cstr("others")
                                                                      : pfl_dict_str(&page->names, series.at[i].name));
    for (const struct bar *bar = layout.bars.at; bar < layout.bars.at + layout.bars.count; bar++)
        pfl_bars_add(chart, pfl_cstr(label_of(page, bar, layout.by_rank)), bar->waits, shown);
    if (layout.per_bar > 1)
        pfl_page_remarkf(page,
                         "Up to %zu neighbouring %ss share a bar, which shows their "
                         "mean. Those that a finding or a ranking names have their own.",
                         layout.per_bar, noun);
    return NULL;
}
