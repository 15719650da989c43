#include "formats/chrome/scan.h"

#include "formats/chrome/flows.h"
#include "formats/chrome/replay.h"

enum { ROWS_PER_STEP = 8 << 10 };

/** A partition has two lists: a track's spans and points, or else the activities and the points of flows. */
struct chrome_scan {
    struct pfl_scan *scan;
    const struct chrome_trace *trace;
    uint32_t partition;
    size_t counts[2], next;
    struct chrome_replay replay;
    struct chrome_bound_point *flows;
    pfl_name compute, communication, memory;
};

static pfl_error *begin_track(struct chrome_scan *cursor)
{
    struct pfl_scan *scan = cursor->scan;
    const struct chrome_track *track = cursor->replay.track = &cursor->trace->tracks.at[cursor->partition];
    if ((scan->tables[TABLE_slices] || scan->tables[TABLE_call_paths]) && track->spans.count &&
        (!scan->request->adds_slices || pfl_adds_track(scan->source, scan->filter, cursor->partition)))
        cursor->counts[0] = track->spans.count;
    if (scan->tables[TABLE_counters] || scan->tables[TABLE_markers])
        cursor->counts[1] = track->points.count;
    return pfl_slices_init(&cursor->replay.slices, scan, cursor->partition);
}

static pfl_error *begin_links(struct chrome_scan *cursor)
{
    struct pfl_scan *scan = cursor->scan;
    if (!pfl_filter_keeps_slices(scan, 0))
        return NULL;
    cursor->counts[0] = scan->tables[TABLE_gpu_activities] ? cursor->trace->activities.count : 0;
    cursor->counts[1] = scan->tables[TABLE_flows] ? cursor->trace->flow_points.count : 0;
    TRY(pfl_intern(&scan->source->names, pfl_cstr("compute"), &cursor->compute));
    TRY(pfl_intern(&scan->source->names, pfl_cstr("communication"), &cursor->communication));
    TRY(pfl_intern(&scan->source->names, pfl_cstr("memory"), &cursor->memory));
    return cursor->counts[1] ? chrome_bind_flows(cursor->trace, scan->job, &cursor->flows) : NULL;
}

pfl_error *chrome_begin_scan(struct pfl_scan *scan, uint32_t partition, void **cursor)
{
    const struct chrome_trace *trace = scan->source->state;
    bool of_track = partition < trace->tracks.count;
    if (of_track && !pfl_filter_keeps_track(scan->filter, partition))
        return NULL;
    struct chrome_scan *begun;
    TRY(ALLOCATE(begun, 1));
    *begun = (struct chrome_scan){scan, trace, partition};
    *cursor = begun;
    return of_track ? begin_track(begun) : begin_links(begun);
}

static pfl_error *add_point(struct pfl_scan *scan, uint32_t track, const struct chrome_point *point)
{
    struct pfl_batch *rows = scan->tables[point->of_counter ? TABLE_counters : TABLE_markers];
    if (!rows || !pfl_filter_keeps_time(scan->filter, point->time))
        return NULL;
    if (!point->of_counter)
        return markers_add(rows, (struct markers_row){track, point->time, point->name, PFL_NULL_I64});
    return pfl_filter_keeps_metric(scan->filter, point->name)
               ? counters_add(rows, (struct counters_row){track, point->name, point->time, point->value})
               : NULL;
}

static bool communicates(struct pfl_str kernel)
{
    size_t skipped = pfl_str_starts(kernel, "void ") ? strlen("void ") : 0;
    kernel = (struct pfl_str){kernel.at + skipped, kernel.size - skipped};
    return pfl_str_starts(kernel, "nccl") || pfl_str_starts(kernel, "rccl");
}

static pfl_error *add_activity(const struct chrome_scan *cursor, const struct chrome_activity *activity)
{
    const struct pfl_filter *filter = cursor->scan->filter;
    if (!pfl_filter_keeps_track(filter, activity->track) ||
        !pfl_filter_keeps_span(filter, activity->start, activity->end))
        return NULL;
    int64_t start = MAX(activity->start, filter->from), correlation = activity->args.correlation;
    struct gpu_activities_row row = {
        .track = activity->track,
        .name = activity->name,
        .kind = !activity->is_kernel                                                       ? cursor->memory
                : communicates(pfl_dict_str(&cursor->scan->source->names, activity->name)) ? cursor->communication
                                                                                           : cursor->compute,
        .device = activity->args.device,
        .start = start,
        .duration = MIN(activity->end, filter->to) - start,
        .process_group = activity->args.group,
        .collective = activity->args.collective,
        .launch_track = PFL_NONE,
        .launch_start = PFL_NULL_I64,
        .launch_duration = PFL_NULL_I64,
    };
    const struct chrome_api_call *calls = cursor->trace->api_calls.at;
    size_t count = cursor->trace->api_calls.count,
           found = FIRST_WITHOUT(i, 0, count, calls[i].correlation < correlation);
    if (found < count && calls[found].correlation == correlation && correlation != PFL_NULL_I64) {
        row.launch = calls[found].name;
        row.launch_track = calls[found].track;
        row.launch_start = calls[found].start;
        row.launch_duration = calls[found].end - calls[found].start;
    }
    return gpu_activities_add(cursor->scan->tables[TABLE_gpu_activities], row);
}

pfl_error *chrome_continue_scan(void *state, struct pfl_progress *progress)
{
    struct chrome_scan *cursor = state;
    const struct chrome_track *track = cursor->replay.track;
    size_t first = cursor->counts[0], all = first + cursor->counts[1], from = cursor->next;
    size_t to = cursor->next = MIN(from + ROWS_PER_STEP, from < first ? first : all);
    if (track && from < first)
        TRY(chrome_replay_spans(&cursor->replay, from, to));
    for (size_t i = from; i < to && !(track && from < first); i++)
        TRY(track       ? add_point(cursor->scan, cursor->partition, &track->points.at[i - first])
            : i < first ? add_activity(cursor, &cursor->trace->activities.at[i])
                        : chrome_add_flow(cursor->scan, &cursor->flows[i - first]));
    *progress = (struct pfl_progress){all ? (double)to / (double)all : 1, to == all};
    return NULL;
}

void chrome_end_scan(void *state)
{
    struct chrome_scan *cursor = state;
    chrome_replay_free(&cursor->replay);
    free(cursor->flows);
    free(cursor);
}
