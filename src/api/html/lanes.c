// Sorts slices and samples into the lanes of the time line, and fits them into the page's room.
#include "api/html/detail.h"

#include "base/number.h"
#include "subjects/mpi/tables.h"
#include "subjects/profile/tables.h"
#include "subjects/realtime/tables.h"

enum { MOST_RUNS = 80000, MOST_LANES = 256, FEWEST_LANES = 4, LEAST_ROOM = 2 * PFL_SPAN_DEPTHS };
/** While it is collected a lane may have this many times its share, since others may not need theirs. */
enum { OVERBOOKING = 2 };

static uint64_t key_of(uint32_t track, pfl_name name)
{
    return (uint64_t)track << 32 | name;
}

static struct pfl_spans *strip_of(struct pfl_detail *detail, enum pfl_lane_kind kind, uint32_t track, pfl_name name)
{
    size_t index = pfl_map_get(&detail->lane_index, kind, key_of(track, name));
    return index < detail->lanes.count ? &detail->lanes.at[index].strip : NULL;
}

/** `*out` is NULL if there are too many lanes. `peers` is how many lanes are expected. */
static pfl_error *open_lane(struct pfl_detail *detail, struct pfl_lane lane, size_t peers, struct pfl_spans **out)
{
    uint64_t key = key_of(lane.track, lane.name);
    if (pfl_map_get(&detail->lane_index, lane.kind, key) == PFL_NONE) {
        size_t room = MOST_RUNS / detail->parts, peer_count = MAX(MIN(peers, detail->most_lanes), OVERBOOKING);
        lane.strip.room = MAX(room * OVERBOOKING / peer_count, LEAST_ROOM);
        bool fits = detail->lanes.count < detail->most_lanes * (lane.kind == PFL_LANE_CRITICAL ? 2 : 1);
        TRY(pfl_map_put(&detail->lane_index, lane.kind, key, fits ? detail->lanes.count : PFL_NONE - 1));
        if (fits)
            TRY(VEC_PUSH(&detail->lanes, lane));
        detail->lanes_left_out += !fits;
    }
    *out = strip_of(detail, lane.kind, lane.track, lane.name);
    return NULL;
}

/** The time line shows the first metric that has samples. */
static struct summary_row sampled_metric(const struct pfl_detail *detail)
{
    const struct pfl_batch *summary = &detail->tables->of[TABLE_summary];
    for (size_t i = 0; i < summary->rows; i++)
        if (pfl_str_is(summary_get(summary, i).table, "samples"))
            return summary_get(summary, i);
    return (struct summary_row){0};
}

pfl_error *pfl_lanes_choose(struct pfl_detail *detail)
{
    const struct pfl_batch *busiest = &detail->tables->of[TABLE_track_profile];
    struct pfl_str sampled = sampled_metric(detail).metric;
    detail->most_lanes = MAX(MOST_LANES / detail->parts, FEWEST_LANES);
    for (size_t i = 0; i < busiest->rows; i++) {
        struct track_profile_row row = track_profile_get(busiest, i);
        bool of_samples = sampled.at && pfl_str_order(row.metric, sampled) == 0;
        struct pfl_spans *strip;
        if (of_samples || pfl_str_is(row.metric, "time"))
            TRY(open_lane(detail, (struct pfl_lane){of_samples ? PFL_LANE_SAMPLES : PFL_LANE_REGIONS, row.track},
                          busiest->rows, &strip));
    }
    return NULL;
}

static pfl_error *take_regions(struct pfl_detail *detail, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    for (size_t i = 0, count = batch->rows; i < count;) {
        uint32_t track = rows.track[i];
        struct pfl_spans *strip = strip_of(detail, PFL_LANE_REGIONS, track, 0);
        for (; i < count && rows.track[i] == track; i++)
            if (strip)
                TRY(pfl_spans_add(strip, rows.start[i], rows.duration[i], rows.name[i], rows.depth[i]));
    }
    return NULL;
}

// Slices without call paths come from sources with one partition, so lanes can be added as they are met.
static pfl_error *take_spans(struct pfl_detail *detail, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    size_t tasks = detail->tables->of[TABLE_task_stats].rows;
    size_t tracks = detail->source->held.of[TABLE_tracks].rows;
    size_t peers = tasks ? tasks + tracks : 2 * tracks; // A rank has a lane for its reads and one for its writes.
    struct pfl_spans *strip = NULL;
    for (size_t i = 0; i < batch->rows; i++) {
        if (!i || tasks || rows.track[i] != rows.track[i - 1] || rows.category[i] != rows.category[i - 1])
            TRY(open_lane(detail, (struct pfl_lane){PFL_LANE_SPANS, rows.track[i], rows.category[i]}, peers, &strip));
        if (strip)
            TRY(pfl_spans_add(strip, rows.start[i], rows.duration[i], rows.name[i], 0));
        if (tasks)
            TRY(open_lane(detail, (struct pfl_lane){PFL_LANE_TASK, PFL_NONE, rows.name[i]}, peers, &strip));
        if (tasks && strip)
            TRY(pfl_spans_add(strip, rows.start[i], rows.duration[i], rows.track[i], 0));
    }
    return NULL;
}

pfl_error *pfl_lanes_take_slices(struct pfl_detail *detail, const struct pfl_batch *slices)
{
    bool nested = pfl_tables_have(detail->source->fills, TABLE_call_paths);
    return nested ? take_regions(detail, slices) : take_spans(detail, slices);
}

// A sample of time lasts as long as it weighs. One of events is an instant.
static pfl_error *take_samples(struct pfl_detail *detail)
{
    struct summary_row metric = sampled_metric(detail);
    pfl_name code = metric.metric.at ? pfl_dict_find(&detail->source->names, metric.metric) : 0;
    bool timed = pfl_str_is(metric.unit, "ns");
    for (size_t i = 0; code && i < detail->weights.count; i++) {
        const struct pfl_weight *sample = &detail->weights.at[i];
        struct pfl_spans *strip = strip_of(detail, PFL_LANE_SAMPLES, sample->track, 0);
        if (strip && sample->metric == code && sample->time != PFL_NULL_I64)
            TRY(pfl_spans_add(strip, sample->time, timed ? sample->weight : 0, detail->nodes.at[sample->node].label,
                              0));
    }
    return NULL;
}

static pfl_error *take_critical_path(struct pfl_detail *detail)
{
    const struct pfl_batch *path = &detail->tables->of[TABLE_critical_path];
    pfl_name name;
    TRY(pfl_intern(&detail->source->names, pfl_cstr("on the critical path"), &name));
    for (size_t i = 0; i < path->rows; i++) {
        struct critical_path_row row = critical_path_get(path, i);
        struct pfl_spans *strip;
        TRY(open_lane(detail, (struct pfl_lane){PFL_LANE_CRITICAL, row.track}, detail->most_lanes, &strip));
        if (strip)
            TRY(pfl_spans_add(strip, row.start, row.duration, name, 0));
    }
    return NULL;
}

static pfl_error *fit(struct pfl_detail *detail)
{
    for (;;) {
        struct pfl_spans *largest = NULL;
        size_t runs = 0;
        for (size_t i = 0; i < detail->lanes.count; i++) {
            struct pfl_spans *strip = &detail->lanes.at[i].strip;
            runs += strip->list.count;
            largest = !largest || strip->list.count > largest->list.count ? strip : largest;
        }
        if (runs <= MOST_RUNS / detail->parts || largest->list.count <= 4 * PFL_SPAN_DEPTHS)
            return NULL;
        TRY(pfl_spans_coarsen(largest));
    }
}

static int by_track(const void *left, const void *right, void *names)
{
    const struct pfl_lane *a = left, *b = right;
    int order = a->track != b->track ? ORDER(a->track, b->track) : ORDER(a->kind, b->kind);
    return order ? order : pfl_str_order(pfl_dict_str(names, a->name), pfl_dict_str(names, b->name));
}

static int by_depth_and_start(const void *left, const void *right)
{
    const struct pfl_merged_span *a = left, *b = right;
    return a->depth != b->depth ? ORDER(a->depth, b->depth) : ORDER(a->start, b->start);
}

// The tracks of a schedule are its CPUs, whose names need nothing added.
static void put_track(struct pfl_buffer *out, const struct pfl_detail *detail, uint32_t track)
{
    const struct pfl_source *source = detail->source;
    if (detail->tables->of[TABLE_schedule].rows)
        pfl_put_str(out, pfl_dict_str(&source->names, tracks_get(&source->held.of[TABLE_tracks], track).name));
    else
        pfl_put_track(out, source, track);
}

static pfl_error *name_run(struct pfl_detail *detail, enum pfl_lane_kind kind, uint32_t name, uint32_t *out)
{
    if (kind == PFL_LANE_TASK) {
        SCOPED_BUFFER(cpu);
        put_track(&cpu, detail, name);
        TRY(pfl_buffer_check(&cpu));
        TRY(pfl_intern(&detail->source->names, pfl_buffer_str(&cpu), &name));
    }
    if (kind != PFL_LANE_SAMPLES)
        TRY(pfl_detail_region(detail, name, &name));
    return pfl_detail_mention(detail, name, out);
}

// A run is its depth, its start from that of the run before, its length, name, count, and what it lacks of being full.
static pfl_error *put_lane(struct pfl_buffer *json, struct pfl_detail *detail, struct pfl_lane *lane, int64_t origin)
{
    static const char *const kinds[] = {"samples", "regions", "spans", "task", "critical"};
    SCOPED_BUFFER(track);
    if (lane->track != PFL_NONE)
        put_track(&track, detail, lane->track);
    pfl_html_next(json);
    pfl_putf(json, "{\"kind\":\"%s\",\"track\":", kinds[lane->kind]);
    pfl_html_put_name(json, pfl_buffer_str(&track));
    pfl_html_key(json, "name");
    pfl_html_put_name(json, pfl_dict_str(&detail->source->names, lane->name));
    pfl_html_key(json, "grain");
    pfl_put_u64(json, lane->strip.grain_bits ? UINT64_C(1) << lane->strip.grain_bits : 0);
    pfl_html_key(json, "too_deep");
    pfl_put_i64(json, lane->strip.too_deep);
    pfl_puts(json, ",\"runs\":[");
    VEC_SORT(&lane->strip.list, by_depth_and_start);
    for (size_t i = 0; i < lane->strip.list.count; i++) {
        const struct pfl_merged_span *run = &lane->strip.list.at[i];
        uint32_t name;
        TRY(name_run(detail, lane->kind, run->name, &name));
        int64_t length = run->end - run->start;
        PUT_INTEGERS(json, run->depth, run->start - (i ? run[-1].start : origin), length, name, run->count,
                     length - run->busy);
    }
    pfl_puts(json, "]}");
    return pfl_buffer_check(&track);
}

pfl_error *pfl_html_put_lanes(struct pfl_buffer *json, struct pfl_detail *detail)
{
    TRY(take_samples(detail));
    TRY(take_critical_path(detail));
    TRY(fit(detail));
    if (detail->lanes.count)
        qsort_r(detail->lanes.at, detail->lanes.count, sizeof *detail->lanes.at, by_track, &detail->source->names);
    pfl_html_key(json, "lanes");
    pfl_putc(json, '[');
    for (size_t i = 0; i < detail->lanes.count; i++)
        if (detail->lanes.at[i].strip.list.count)
            TRY(put_lane(json, detail, &detail->lanes.at[i], -detail->shift));
    pfl_putf(json, "],\"lanes_left_out\":%zu", detail->lanes_left_out);
    return NULL;
}
