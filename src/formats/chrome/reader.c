// Events come in any order, so opening reads them all: in chunks on all threads, into records of 32 bytes.
#include "base/long_work.h"
#include "formats/chrome/chrome.h"
#include "formats/chrome/scan.h"
#include "formats/chrome/trace.h"

// A call of the runtime and the driver's call inside it may share a correlation. The outer one is the launch.
static int by_correlation(const void *left, const void *right)
{
    const struct chrome_api_call *a = left, *b = right;
    return a->correlation != b->correlation ? ORDER(a->correlation, b->correlation) : ORDER(a->start, b->start);
}

static void free_what_opening_needs(struct chrome_trace *trace)
{
    pfl_map_free(&trace->thread_index);
    pfl_map_free(&trace->process_names);
    pfl_map_free(&trace->counter_index);
    free(TAKE(trace->counters.at));
    free(TAKE(trace->async.at));
}

static pfl_error *open_trace(struct pfl_source *source, const struct pfl_job *job)
{
    struct chrome_trace *trace;
    TRY(ALLOCATE(trace, 1));
    *trace = (struct chrome_trace){source, .rank = PFL_NULL_I64};
    source->state = trace;
    TRY(pfl_intern(&source->names, pfl_cstr("[unnamed]"), &trace->no_name));
    pfl_error *error = chrome_read_document(trace, job);
    TRY(pfl_salvage(&source->losses, source->settings->options.salvage && (trace->tracks.count || trace->async.count),
                    error));
    TRY(chrome_place_async(trace, job));
    TRY(chrome_order_tracks(trace, job));
    TRY(VEC_LONG_SORT(job, &trace->api_calls, by_correlation));
    TRY(chrome_describe(trace));
    free_what_opening_needs(trace);
    source->partitions = (uint32_t)trace->tracks.count + 1;
    return NULL;
}

static void close_trace(struct pfl_source *source)
{
    struct chrome_trace *trace = source->state;
    if (!trace)
        return;
    for (size_t i = 0; i < trace->tracks.count; i++) {
        struct chrome_track *track = &trace->tracks.at[i];
        free(track->spans.at);
        free(track->depths.at);
        free(track->arg_pairs.at);
        free(track->points.at);
        pfl_losses_free(&track->losses);
    }
    free_what_opening_needs(trace);
    free(trace->tracks.at);
    free(trace->threads.at);
    free(trace->flow_points.at);
    free(trace->api_calls.at);
    free(trace->activities.at);
    free(trace->tracks_aside);
    free(trace);
    source->tracks_aside = NULL;
}

static pfl_error *first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out)
{
    *out = ((const struct chrome_trace *)source->state)->first_time;
    return NULL;
}

const struct pfl_reader pfl_chrome_reader = {
    .name = "chrome-trace",
    .title = "Chrome trace",
    .usual_name = "@(*.pt.trace.json|*.pfw)",
    .scanned = PFL_LIST(&TABLE_slices, &TABLE_call_paths, &TABLE_counters, &TABLE_markers, &TABLE_flows,
                        &TABLE_gpu_activities),
    .tables = PFL_TABLE_GROUPS(pfl_chrome_tables),
    .guess = chrome_guess,
    .open = open_trace,
    .close = close_trace,
    .first_time = first_time,
    .begin = chrome_begin_scan,
    .next = chrome_continue_scan,
    .end = chrome_end_scan,
};
