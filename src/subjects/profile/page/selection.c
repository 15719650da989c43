// Puts a source's whole profile into the page, with the cards that show what the reader selects of it.
#include <inttypes.h>

#include "output/profile_block.h"
#include "subjects/profile/page/recorded.h"
#include "subjects/profile/tables.h"

enum { MOST_NODES = 600000 };

static void add_metric(const struct pfl_recorded *recorded, struct pfl_block *profile, struct summary_row row)
{
    struct pfl_source *source = recorded->source;
    pfl_name code = pfl_str_is(row.table, "samples") ? pfl_dict_find(&source->names, row.metric) : 0;
    struct pfl_profile_metric metric = {row.metric, row.unit, row.of_regions ? PFL_METRIC_OF_REGIONS : 0, {code, code}};
    for (size_t i = 0; code && i < COUNT_OF(metric.series); i++) {
        metric.series[i] = code == source->wall ? source->wall_parts[i] : code;
        metric.flags |= metric.series[i] == recorded->split_event ? PFL_METRIC_UNCOUNTED : 0;
    }
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++) {
        struct metrics_row known = metrics_get(metrics, i);
        if (pfl_str_order(known.metric, row.metric) == 0 && (known.off_cpu || pfl_str_is(known.kind, "wait")))
            metric.flags |= PFL_METRIC_WAITING;
    }
    pfl_profile_add_metric(profile, metric);
}

static pfl_error *add_tracks(const struct pfl_recorded *recorded, struct pfl_block *profile)
{
    const struct pfl_batch *tracks = recorded->source->held.of[TABLE_tracks];
    SCOPED_FREE bool *used = NULL;
    TRY(ALLOCATE(used, tracks->rows));
    for (size_t i = 0; i < recorded->runs.list.count; i++)
        used[recorded->runs.list.at[i].track] = true;
    SCOPED_MAP(rank_sizes);
    for (size_t i = 0; i < tracks->rows; i++) {
        uint64_t rank = (uint64_t)tracks_get(tracks, i).rank;
        TRY(pfl_map_put(&rank_sizes, 0, rank, pfl_map_get(&rank_sizes, 0, rank) == PFL_NONE ? 1 : 2));
    }
    SCOPED_BUFFER(label);
    SCOPED_BUFFER(pattern);
    for (uint32_t track = 0; track < tracks->rows; track++) {
        if (!used[track])
            continue;
        struct tracks_row row = tracks_get(tracks, track);
        label.size = pattern.size = 0;
        pfl_put_track(&label, recorded->source, track);
        bool shares_rank = row.rank != PFL_NULL_I64 && pfl_map_get(&rank_sizes, 0, (uint64_t)row.rank) > 1;
        if (row.tid != PFL_NULL_I64 || (row.rank != PFL_NULL_I64 && !shares_rank))
            pfl_putf(&pattern, "%" PRId64, row.tid != PFL_NULL_I64 ? row.tid : row.rank);
        else if (!shares_rank || (row.name && row.name != row.process)) // Else its label is that of its whole rank.
            pfl_put_str(&pattern, pfl_buffer_str(&label));
        pfl_profile_add_track(profile, track, pfl_buffer_str(&label), pfl_buffer_str(&pattern));
    }
    TRY(pfl_buffer_check(&label));
    return pfl_buffer_check(&pattern);
}

pfl_error *pfl_add_selection(struct pfl_recorded *recorded)
{
    const struct pfl_batch *summary = recorded->tables->of[TABLE_summary];
    struct pfl_page *page = recorded->page;
    struct pfl_profile_data data = {&recorded->functions,         &recorded->tree,          &recorded->runs,
                                    MOST_NODES / recorded->parts, recorded->source->number, recorded->clock.start};
    struct pfl_block *profile;
    TRY(pfl_page_profile(page, PFL_CARD("selection", "Selection"), data, &profile));
    for (size_t i = 0; i < summary->rows; i++)
        add_metric(recorded, profile, summary_get(summary, i));
    TRY(add_tracks(recorded, profile));

    bool timed = false;
    for (size_t i = 0; i < recorded->runs.list.count; i++)
        timed |= !(recorded->runs.list.at[i].flags & PFL_RUN_UNTIMED);
    bool is_only_time_line = !recorded->shares_time_line && !pfl_tables_have(recorded->source->fills, TABLE_call_paths);
    if (timed)
        pfl_page_profile_load(page, PFL_CARD("load", is_only_time_line ? "Time line" : "Load",
                                             "Height is how busy a thread was, and colour what it was doing. Drag "
                                             "across it to select a span, or click a name to select a thread."));
    pfl_page_profile_flames(page, PFL_CARD("flame", "Flame graph",
                                           "A box is as wide as its cost. Below it is what it calls, or inverted, what "
                                           "calls it. Click one to zoom in."));
    return NULL;
}
