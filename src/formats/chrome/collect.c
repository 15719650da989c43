// Deals the events out to their tracks, in the order of the file.
#include "formats/chrome/trace.h"

static const struct pfl_loss_kind skipped = {
    "skipped_events", "an event is of a phase that perfloom does not read",
    "events are of phases that perfloom does not read",
    "samples, objects and memory dumps are left out; ui.perfetto.dev shows them", true};
static const struct pfl_loss_kind negative = {"time_reversed", "a slice has a negative duration",
                                              "slices have a negative duration",
                                              "each counts as taking no time; check the tracer's clock", false};

static ALWAYS_INLINE pfl_error *find_thread(struct chrome_trace *trace, pfl_name pid, pfl_name tid, uint32_t *out)
{
    *out = pfl_map_get(&trace->thread_index, pid, tid);
    if (likely(*out != PFL_NONE))
        return NULL;
    *out = (uint32_t)trace->threads.count;
    TRY(VEC_PUSH(&trace->threads, (struct chrome_thread){0, {PFL_NONE, PFL_NONE}}));
    return pfl_map_put(&trace->thread_index, pid, tid, *out);
}

pfl_error *chrome_find_track(struct chrome_trace *trace, pfl_name pid, pfl_name tid, enum chrome_track_kind kind,
                             uint32_t *out)
{
    uint32_t thread;
    TRY(find_thread(trace, pid, tid, &thread));
    uint32_t *track = &trace->threads.at[thread].tracks[kind];
    if (unlikely(*track == PFL_NONE)) {
        TRY(VEC_PUSH(&trace->tracks, (struct chrome_track){kind, pid, tid}));
        *track = (uint32_t)trace->tracks.count - 1;
    }
    *out = *track;
    return NULL;
}

static pfl_error *take_span(struct chrome_trace *trace, const struct chrome_event *event,
                            const struct chrome_gpu_args *gpu)
{
    bool on_host = event->kind == CHROME_SPAN || event->kind == CHROME_API_CALL;
    uint32_t track;
    TRY(chrome_find_track(trace, event->pid, event->tid, on_host ? CHROME_THREAD : CHROME_STREAM, &track));
    pfl_name name = event->name ? event->name : trace->no_name;
    TRY(VEC_PUSH(&trace->tracks.at[track].spans,
                 (struct chrome_span){event->time, event->end, name, event->category, event->args}));
    if (!gpu)
        return NULL;
    int64_t end = event->end == CHROME_UNFINISHED ? event->time : event->end;
    if (on_host)
        return VEC_PUSH(&trace->api_calls, (struct chrome_api_call){gpu->correlation, event->time, end, name, track});
    return VEC_PUSH(&trace->activities,
                    (struct chrome_activity){event->time, end, *gpu, name, track, event->kind == CHROME_KERNEL});
}

static pfl_error *take_point(struct chrome_trace *trace, const struct chrome_event *event)
{
    bool of_counter = event->kind == CHROME_COUNTER;
    if (of_counter && pfl_map_get(&trace->counter_index, 0, event->name) == PFL_NONE) {
        TRY(pfl_map_put(&trace->counter_index, 0, event->name, 0));
        TRY(VEC_PUSH(&trace->counters, event->name));
    }
    uint32_t track;
    TRY(chrome_find_track(trace, event->pid, event->tid, CHROME_THREAD, &track));
    return VEC_PUSH(&trace->tracks.at[track].points,
                    (struct chrome_point){event->time, of_counter ? event->value : 0,
                                          event->name ? event->name : trace->no_name, of_counter});
}

static pfl_error *take(struct chrome_trace *trace, const struct chrome_event *event, const struct chrome_gpu_args **gpu)
{
    uint32_t thread;
    switch (event->kind) {
    case CHROME_SPAN:
    case CHROME_DEVICE_NOTE:
        return take_span(trace, event, NULL);
    case CHROME_API_CALL:
    case CHROME_KERNEL:
    case CHROME_MEMORY:
        return take_span(trace, event, (*gpu)++);
    case CHROME_ASYNC_BEGIN:
    case CHROME_ASYNC_END:
        return VEC_PUSH(&trace->async, *event);
    case CHROME_INSTANT:
    case CHROME_COUNTER:
        return take_point(trace, event);
    case CHROME_PROCESS_NAME:
    case CHROME_PROCESS_LABEL:
        return pfl_map_put(&trace->process_names, event->kind, event->pid, event->name);
    case CHROME_THREAD_NAME:
        TRY(find_thread(trace, event->pid, event->tid, &thread));
        trace->threads.at[thread].name = event->name;
        return NULL;
    default:
        TRY(find_thread(trace, event->pid, event->tid, &thread));
        return VEC_PUSH(&trace->flow_points, (struct chrome_flow_point){event->time, event->id, event->name,
                                                                        event->category, thread, event->kind});
    }
}

pfl_error *chrome_collect(struct chrome_trace *trace, const struct chrome_records *records)
{
    const struct chrome_gpu_args *gpu = records->gpu.at;
    for (size_t i = 0; i < records->events.count; i++)
        TRY(take(trace, &records->events.at[i], &gpu));
    TRY(pfl_lose(&trace->source->losses, &negative, records->negative, "%s", ""));
    char phase = records->first_skipped;
    return phase ? pfl_lose(&trace->source->losses, &skipped, records->skipped, "\"%c\"", phase)
                 : pfl_lose(&trace->source->losses, &skipped, records->skipped, "%s", "no \"ph\" of one letter");
}
