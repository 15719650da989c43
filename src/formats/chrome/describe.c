// Names the tracks, and says which of them are no thread's time.
#include "formats/chrome/trace.h"
#include "import/tracks.h"

/** Times from the year 2001 on count from 1970. No machine has been up for so long. */
#define EARLIEST_DATE INT64_C(1000000000000000000)

static const struct pfl_loss_kind async_aside = {
    "async_spans", "an async span is no thread's time", "async spans are no thread's time",
    "a profile has them only apart from the threads, as with --track 'async*'", true};

static int64_t number_in(const struct pfl_dict *names, pfl_name id)
{
    struct pfl_str text = pfl_dict_str(names, id);
    int64_t number = PFL_NULL_I64;
    if (text.size && strspn(text.at + (*text.at == '-'), "0123456789") + (*text.at == '-') == text.size)
        chrome_read_number(text, 0, &number);
    return number;
}

// An id that is no number is a name.
static pfl_name name_or_id(const struct pfl_dict *names, pfl_name name, pfl_name id, int64_t number)
{
    return name && name != PFL_NONE ? name : number == PFL_NULL_I64 && *pfl_dict_cstr(names, id) ? id : 0;
}

static pfl_error *list_track(struct chrome_trace *trace, const struct chrome_track *track)
{
    struct pfl_dict *names = &trace->source->names;
    struct tracks_row row = pfl_blank_track();
    row.rank = trace->rank;
    row.pid = number_in(names, track->pid);
    pfl_name label = pfl_map_get(&trace->process_names, CHROME_PROCESS_LABEL, track->pid);
    pfl_name process = pfl_map_get(&trace->process_names, CHROME_PROCESS_NAME, track->pid);
    row.process =
        name_or_id(names, track->kind == CHROME_STREAM && label != PFL_NONE ? label : process, track->pid, row.pid);
    if (track->kind == CHROME_ASYNC) {
        const char *category = pfl_dict_cstr(names, track->tid);
        TRY(pfl_internf(names, &row.name, "async%s%s", *category ? " " : "", category));
        return pfl_add_track(trace->source, row, NULL);
    }
    row.tid = number_in(names, track->tid);
    pfl_name name = trace->threads.at[pfl_map_get(&trace->thread_index, track->pid, track->tid)].name;
    row.name = name_or_id(names, name, track->tid, row.tid);
    if (!row.name && (track->kind == CHROME_STREAM || row.rank != PFL_NULL_I64)) // A rank is shown without its tid.
        TRY(pfl_internf(names, &row.name, "%s %s", track->kind == CHROME_STREAM ? "stream" : "thread",
                        pfl_dict_cstr(names, track->tid)));
    return pfl_add_track(trace->source, row, NULL);
}

// LLVM ends a trace with the sum of each name, as a slice at time 0 on a thread of its own.
static const char *summed_name(const struct chrome_trace *trace, const struct chrome_track *track)
{
    if (track->spans.count != 1 || track->spans.at[0].start != 0)
        return NULL;
    struct pfl_str name = pfl_dict_str(&trace->source->names, track->spans.at[0].name);
    return pfl_str_starts(name, "Total ") ? name.at + strlen("Total ") : NULL;
}

static pfl_error *list_compilation(struct chrome_trace *trace)
{
    struct compilations_row row = {PFL_NULL_I64};
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const char *name = summed_name(trace, &trace->tracks.at[i]);
        int64_t *sum = !name                                  ? NULL
                       : strcmp(name, "ExecuteCompiler") == 0 ? &row.duration
                       : strcmp(name, "Frontend") == 0        ? &row.frontend
                       : strcmp(name, "Backend") == 0         ? &row.backend
                                                              : NULL;
        if (sum)
            *sum = trace->tracks.at[i].spans.at[0].end;
    }
    if (row.duration == PFL_NULL_I64)
        return NULL;
    trace->is_of_llvm = true;
    pfl_tables_add(&trace->source->fills, TABLE_compilations);
    return compilations_add(trace->source->held.of[TABLE_compilations], row);
}

// PyTorch draws the whole recording as a slice of a process "Spans".
static bool stands_aside(const struct chrome_trace *trace, const struct chrome_track *track)
{
    const struct pfl_dict *names = &trace->source->names;
    return track->kind != CHROME_THREAD || (trace->is_of_llvm && summed_name(trace, track)) ||
           (track->spans.count && pfl_str_is(pfl_dict_str(names, track->spans.at[0].category), "Trace") &&
            (pfl_str_is(pfl_dict_str(names, track->pid), "Spans") ||
             pfl_str_is(pfl_dict_str(names, track->pid), "Traces")));
}

static pfl_error *set_tracks_aside(struct chrome_trace *trace)
{
    TRY(ALLOCATE(trace->tracks_aside, trace->tracks.count));
    int64_t async = 0;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        const struct chrome_track *track = &trace->tracks.at[i];
        bool aside = stands_aside(trace, track);
        trace->tracks_aside[i] = aside || !track->spans.count;
        async += track->kind == CHROME_ASYNC ? (int64_t)track->spans.count : 0;
        if (!trace->tracks_aside[i])
            trace->source->tracks_aside = trace->tracks_aside;
    }
    return trace->source->tracks_aside ? pfl_lose(&trace->source->losses, &async_aside, async, "%s", "") : NULL;
}

static pfl_error *survey(struct chrome_trace *trace, const struct chrome_track *track, int64_t *total)
{
    pfl_table_bits *fills = &trace->source->fills;
    for (size_t i = 0; i < track->points.count; i++)
        pfl_tables_add(fills, track->points.at[i].of_counter ? TABLE_counters : TABLE_markers);
    if (track->points.count)
        trace->first_time = MIN(trace->first_time, track->points.at[0].time);
    if (!track->spans.count)
        return NULL;
    trace->first_time = MIN(trace->first_time, track->spans.at[0].start);
    pfl_tables_add(fills, TABLE_slices);
    pfl_tables_add(fills, TABLE_call_paths);
    for (size_t i = 0; i < track->spans.count; i++)
        if (__builtin_add_overflow(*total, track->spans.at[i].end - track->spans.at[i].start, total))
            return pfl_fail(PFL_LIMIT, trace->source->input.path, "check that \"ts\" and \"dur\" are in microseconds",
                            "the slices add up to more than the limit of 292 years");
    return NULL;
}

pfl_error *chrome_describe(struct chrome_trace *trace)
{
    struct pfl_source *source = trace->source;
    source->fills = (pfl_table_bits){0};
    trace->first_time = INT64_MAX;
    int64_t total = 0;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        TRY(list_track(trace, &trace->tracks.at[i]));
        TRY(survey(trace, &trace->tracks.at[i], &total));
    }
    trace->first_time = trace->first_time == INT64_MAX ? PFL_NULL_I64 : trace->first_time;
    if (source->origin_unix_ns == PFL_NULL_I64 && trace->first_time >= EARLIEST_DATE)
        source->origin_unix_ns = 0;
    if (trace->activities.count)
        pfl_tables_add(&source->fills, TABLE_gpu_activities);
    if (trace->flow_points.count)
        pfl_tables_add(&source->fills, TABLE_flows);
    pfl_name time;
    TRY(pfl_intern(&source->names, pfl_cstr("time"), &time));
    TRY(pfl_add_metric(source, time, "ns", TABLE_slices, 1));
    for (size_t i = 0; i < trace->counters.count; i++)
        TRY(pfl_add_metric(source, trace->counters.at[i], NULL, TABLE_counters, 1));
    TRY(list_compilation(trace));
    return set_tracks_aside(trace);
}
