// Sorts slices and samples into the tracks of the time line, and fits them into the page's room.
#include "subjects/profile/costs.h"
#include "subjects/profile/page/recorded.h"

#include "subjects/profile/tables.h"
#include "table/schemas/chrome.h"
#include "table/schemas/litmus.h"

enum { MOST_SPANS = 80000, MOST_TRACKS = 256, FEWEST_TRACKS = 4, LEAST_ROOM = 2 * PFL_SPAN_DEPTHS };
/** While it is collected a track may have this many times its share, since others may not need theirs. */
enum { OVERBOOKING = 2 };

static uint64_t key_of(uint32_t track, pfl_name name)
{
    return (uint64_t)track << 32 | name;
}

static struct pfl_spans *spans_of(struct pfl_recorded *recorded, bool of_samples, uint32_t track, pfl_name name)
{
    size_t index = pfl_map_get(&recorded->timed_index, of_samples, key_of(track, name));
    return index < recorded->timed.count ? &recorded->timed.at[index].spans : NULL;
}

/** `*out` is NULL if there are too many tracks. `peers` is how many tracks are expected. */
static pfl_error *open_track(struct pfl_recorded *recorded, struct pfl_timed_track wanted, size_t peers,
                             struct pfl_spans **out)
{
    uint64_t key = key_of(wanted.track, wanted.category);
    if (pfl_map_get(&recorded->timed_index, wanted.of_samples, key) == PFL_NONE) {
        size_t room = MOST_SPANS / recorded->parts, peer_count = MAX(MIN(peers, recorded->most_timed), OVERBOOKING);
        wanted.spans.room = MAX(room * OVERBOOKING / peer_count, LEAST_ROOM);
        bool fits = recorded->timed.count < recorded->most_timed;
        TRY(pfl_map_put(&recorded->timed_index, wanted.of_samples, key, fits ? recorded->timed.count : PFL_NONE - 1));
        if (fits)
            TRY(VEC_PUSH(&recorded->timed, wanted));
        recorded->timed_left_out += !fits;
    }
    *out = spans_of(recorded, wanted.of_samples, wanted.track, wanted.category);
    return NULL;
}

/** The time line shows the first metric that has samples. A source that is alone on it has its load chart instead. */
static struct summary_row sampled_metric(const struct pfl_recorded *recorded)
{
    const struct pfl_batch *summary = recorded->tables->of[TABLE_summary];
    for (size_t i = 0; recorded->shares_time_line && i < summary->rows; i++)
        if (pfl_str_is(summary_get(summary, i).table, "samples"))
            return summary_get(summary, i);
    return (struct summary_row){0};
}

pfl_error *pfl_choose_timed_tracks(struct pfl_recorded *recorded)
{
    const struct pfl_batch *busiest = recorded->tables->of[TABLE_track_profile];
    struct pfl_str sampled = sampled_metric(recorded).metric;
    recorded->most_timed = MAX(MOST_TRACKS / recorded->parts, FEWEST_TRACKS);
    for (size_t i = 0; i < busiest->rows; i++) {
        struct track_profile_row row = track_profile_get(busiest, i);
        bool of_samples = sampled.at && pfl_str_order(row.metric, sampled) == 0;
        struct pfl_spans *spans;
        if (of_samples || pfl_str_is(row.metric, "time"))
            TRY(open_track(recorded, (struct pfl_timed_track){of_samples, row.track}, busiest->rows, &spans));
    }
    return NULL;
}

static pfl_error *take_regions(struct pfl_recorded *recorded, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    for (size_t i = 0, count = batch->rows; i < count;) {
        uint32_t track = rows.track[i];
        struct pfl_spans *spans = spans_of(recorded, false, track, 0);
        for (; i < count && rows.track[i] == track; i++)
            if (spans)
                TRY(pfl_spans_add(spans, rows.start[i], rows.duration[i], rows.name[i], rows.depth[i]));
    }
    return NULL;
}

static pfl_error *take_aside(void *recorded, unsigned worker, const struct pfl_batch *batch)
{
    return take_regions(recorded, batch);
}

// A compiler's totals are no spans of time.
pfl_error *pfl_take_tracks_aside(struct pfl_recorded *recorded)
{
    const struct pfl_source *source = recorded->source;
    struct pfl_filter filter = recorded->rescan.opened->filter;
    size_t count = source->held.of[TABLE_tracks]->rows;
    if (!source->tracks_aside || pfl_tables_have(source->fills, TABLE_compilations))
        return NULL;
    SCOPED_FREE bool *wanted = NULL;
    TRY(ALLOCATE(wanted, count));
    for (uint32_t track = 0; track < count; track++) {
        struct pfl_spans *spans = NULL;
        if (pfl_filter_keeps_track(&filter, track) && !spans_of(recorded, false, track, 0) &&
            source->tracks_aside[track])
            TRY(open_track(recorded, (struct pfl_timed_track){false, track}, count, &spans));
        wanted[track] = spans != NULL;
    }
    filter.tracks = wanted;
    struct pfl_request request = {.filter = &filter};
    request.columns[TABLE_slices] = PFL_BIT(slices_track) | PFL_BIT(slices_name) | PFL_BIT(slices_start) |
                                    PFL_BIT(slices_duration) | PFL_BIT(slices_depth);
    return pfl_rescan_run(&recorded->rescan, &request, &(struct pfl_consumer){recorded, take_aside, NULL});
}

// Slices without call paths come from sources with one partition, so tracks can be added as they are met.
static pfl_error *take_spans(struct pfl_recorded *recorded, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    size_t tracks = recorded->source->held.of[TABLE_tracks]->rows;
    size_t peers = 2 * tracks; // A rank has a track for its reads and one for its writes.
    struct pfl_spans *spans = NULL;
    for (size_t i = 0; i < batch->rows; i++) {
        if (!i || rows.track[i] != rows.track[i - 1] || rows.category[i] != rows.category[i - 1])
            TRY(open_track(recorded, (struct pfl_timed_track){false, rows.track[i], rows.category[i]}, peers, &spans));
        if (spans)
            TRY(pfl_spans_add(spans, rows.start[i], rows.duration[i], rows.name[i], 0));
    }
    return NULL;
}

pfl_error *pfl_take_timed_slices(struct pfl_recorded *recorded, const struct pfl_batch *slices)
{
    bool nested = pfl_tables_have(recorded->source->fills, TABLE_call_paths);
    if (!nested && !recorded->shares_time_line && recorded->tables->of[TABLE_summary]->rows)
        return NULL; // Its load chart shows when threads were off the CPU.
    return nested ? take_regions(recorded, slices) : take_spans(recorded, slices);
}

// A sample of time lasts as long as it weighs. One of events is an instant.
static pfl_error *take_samples(struct pfl_recorded *recorded)
{
    struct summary_row metric = sampled_metric(recorded);
    pfl_name code = metric.metric.at ? pfl_dict_find(&recorded->source->names, metric.metric) : 0;
    bool timed = pfl_str_is(metric.unit, "ns");
    for (size_t i = 0; code && i < recorded->runs.list.count; i++) {
        const struct pfl_cost_run *run = &recorded->runs.list.at[i];
        struct pfl_spans *spans = spans_of(recorded, true, run->track, 0);
        if (!spans || !pfl_counts_for(recorded->source, run->series, code) ||
            run->flags & (PFL_RUN_UNTIMED | PFL_RUN_WHOLE))
            continue;
        for (const struct pfl_timed_cost *cost = run->costs.at; cost < run->costs.at + run->costs.count; cost++)
            TRY(pfl_spans_add(spans, cost->time, timed ? cost->weight : 0, recorded->tree.nodes.at[cost->node].label,
                              0));
    }
    return NULL;
}

static pfl_error *fit(struct pfl_recorded *recorded)
{
    for (;;) {
        struct pfl_spans *largest = NULL;
        size_t total = 0;
        for (size_t i = 0; i < recorded->timed.count; i++) {
            struct pfl_spans *spans = &recorded->timed.at[i].spans;
            total += spans->list.count;
            largest = !largest || spans->list.count > largest->list.count ? spans : largest;
        }
        if (total <= MOST_SPANS / recorded->parts || largest->list.count <= 4 * PFL_SPAN_DEPTHS)
            return NULL;
        TRY(pfl_spans_coarsen(largest));
    }
}

static int by_track(const void *left, const void *right, void *names)
{
    const struct pfl_timed_track *a = left, *b = right;
    int order = a->track != b->track ? ORDER(a->track, b->track) : ORDER(b->of_samples, a->of_samples);
    return order ? order : pfl_str_order(pfl_dict_str(names, a->category), pfl_dict_str(names, b->category));
}

// The tracks of a schedule are its CPUs, whose names need nothing added.
static void put_label(struct pfl_buffer *out, const struct pfl_source *source, const struct pfl_timed_track *timed)
{
    if (timed->track != PFL_NONE && pfl_tables_have(source->fills, TABLE_jobs))
        pfl_put_str(out, pfl_dict_str(&source->names, tracks_get(source->held.of[TABLE_tracks], timed->track).name));
    else if (timed->track != PFL_NONE)
        pfl_put_track(out, source, timed->track);
    if (timed->category)
        pfl_putf(out, "%s%s", out->size ? " · " : "", pfl_dict_cstr(&source->names, timed->category));
    pfl_puts(out, out->size ? "" : "unknown");
}

static pfl_name name_function(void *recorded, uint32_t function)
{
    return pfl_recorded_function(recorded, function).name;
}

pfl_error *pfl_add_timed_tracks(struct pfl_recorded *recorded, struct pfl_block *timeline, struct pfl_str heading)
{
    TRY(take_samples(recorded));
    TRY(fit(recorded));
    if (recorded->timed.count)
        qsort_r(recorded->timed.at, recorded->timed.count, sizeof *recorded->timed.at, by_track,
                &recorded->source->names);
    for (size_t i = 0; i < recorded->timed.count; i++) {
        struct pfl_timed_track *timed = &recorded->timed.at[i];
        if (!timed->spans.list.count)
            continue;
        for (size_t span = 0; !timed->of_samples && span < timed->spans.list.count; span++)
            TRY(pfl_recorded_region(recorded, timed->spans.list.at[span].name, &timed->spans.list.at[span].name));
        SCOPED_BUFFER(label);
        put_label(&label, recorded->source, timed);
        pfl_puts(&label, timed->of_samples && sampled_metric(recorded).off_cpu ? " · waiting" : "");
        TRY(pfl_buffer_check(&label));
        int64_t shift = timed->of_samples ? 0 : recorded->clock.shift;
        struct pfl_timeline_track track = {pfl_buffer_str(&label), heading,
                                           timed->of_samples,      .shift = shift,
                                           .name = name_function,  .context = recorded};
        pfl_timeline_add(timeline, &track, &timed->spans);
        if (recorded->tables->of[TABLE_summary]->rows &&
            pfl_adds_track(recorded->source, &recorded->rescan.opened->filter, timed->track))
            pfl_timeline_tie(timeline, recorded->source->number, timed->track);
        heading = pfl_cstr("");
    }
    return NULL;
}
