#include "subjects/gpu/device.h"

#include "base/long_work.h"

/** A launch that is late by less is one of many that the host cannot make fast enough. By more, the host was busy. */
enum { SHORT_DELAY = 1000000 };

struct device {
    struct gpu_sums *sums;
    const struct gpu_activity *activities;
    size_t count, turn;
    bool keeps_pieces;
    struct gpu_summary_row *summary;
    gpu_layer layers[GPU_IDLE];     /**< By kind, and labelled with indices of activities. */
    VEC(struct gpu_interval) waits; /**< Of the host for the GPU, by their ends. */
    size_t next_wait;
    /** How far the host would be ahead without those waits, and the one that is to blame. */
    int64_t head_start;
    pfl_name waited_in;
    enum gpu_stall usual; /**< Of the gap under way. */
};

static void free_device(struct device *device)
{
    for (size_t i = 0; i < COUNT_OF(device->layers); i++)
        free(device->layers[i].at);
    free(device->waits.at);
}

static pfl_error *keep_piece(struct device *device, struct gpu_piece piece)
{
    return device->keeps_pieces ? VEC_PUSH(&device->sums->run->pieces, piece) : NULL;
}

static pfl_error *add_stall(struct device *device, enum gpu_stall cause, pfl_name name, int64_t duration)
{
    return duration
               ? pfl_tally_add(&device->sums->run->stalls, (struct pfl_tally_row){cause, name, .duration = duration})
               : NULL;
}

static pfl_error *add_idle_step_time(void *context, unsigned layer, struct gpu_interval piece)
{
    return pfl_tally_add(&((struct device *)context)->sums->step_time,
                         (struct pfl_tally_row){GPU_IDLE, piece.label, .duration = piece.end - piece.start});
}

static pfl_error *add_idle(struct device *device, struct gpu_interval piece)
{
    if (piece.start == piece.end)
        return NULL;
    TRY(pfl_tally_add(&device->sums->idle,
                      (struct pfl_tally_row){0, piece.label, .duration = piece.end - piece.start}));
    TRY(add_idle_step_time(device, 0, piece));
    return keep_piece(device, (struct gpu_piece){piece.start, piece.end, piece.label, GPU_IDLE});
}

static pfl_error *take_host_piece(void *context, unsigned layer, struct gpu_interval piece)
{
    struct device *device = context;
    int64_t duration = piece.end - piece.start, avoidable = MIN(duration, device->head_start);
    device->head_start -= avoidable;
    TRY(add_idle(device, piece));
    if (layer == GPU_IN_LOADER)
        return add_stall(device, GPU_STALL_INPUT, piece.label, duration);
    TRY(add_stall(device, GPU_STALL_SYNCHRONIZATION, device->waited_in, avoidable));
    return add_stall(device, device->usual, piece.label, duration - avoidable);
}

static pfl_error *add_if_busy(void *sum, unsigned layer, struct gpu_interval piece)
{
    *(int64_t *)sum += layer == GPU_IDLE ? 0 : piece.end - piece.start;
    return NULL;
}

// While the host waited for a busy GPU, it could have launched what follows.
static pfl_error *note_waits(struct device *device, int64_t until)
{
    int64_t all = 0, longest = 0;
    for (; device->next_wait < device->waits.count && device->waits.at[device->next_wait].end <= until;
         device->next_wait++) {
        struct gpu_interval wait = device->waits.at[device->next_wait];
        int64_t busy = 0;
        TRY(pfl_check_turn(device->sums->study->job, device->next_wait));
        TRY(gpu_share_out(&(struct gpu_sharing){device->layers, GPU_IDLE, &busy, add_if_busy}, wait.start, wait.end));
        device->waited_in = busy > longest ? wait.label : device->waited_in;
        longest = MAX(longest, busy);
        all += busy;
    }
    device->head_start = MAX(device->head_start, all);
    return NULL;
}

static pfl_error *ask_host(struct device *device, uint32_t track, struct gpu_interval period,
                           pfl_error *(*take)(void *, unsigned, struct gpu_interval))
{
    return gpu_share_out(
        &(struct gpu_sharing){device->sums->host->threads[track].layers, GPU_HOST_LAYERS, device, take}, period.start,
        period.end);
}

static pfl_error *explain_gap(struct device *device, struct gpu_interval gap)
{
    const struct gpu_activity *next =
        &device->activities[FIRST_WITHOUT(i, 0, device->count - 1, device->activities[i].start < gap.end)];
    device->summary->idle += gap.end - gap.start;
    bool is_known = next->launch_track != PFL_NONE;
    int64_t launched = is_known ? MIN(MAX(next->launch_end, gap.start), gap.end) : gap.start;
    if (launched > gap.start) {
        bool of_graph = strstr(pfl_dict_cstr(&device->sums->study->source->names, next->launch), "GraphLaunch") != NULL;
        device->usual = launched - gap.start < SHORT_DELAY && !of_graph ? GPU_STALL_LAUNCHES : GPU_STALL_HOST;
        TRY(note_waits(device, launched));
        TRY(ask_host(device, next->launch_track, (struct gpu_interval){gap.start, launched}, take_host_piece));
    }
    TRY(add_idle(device, (struct gpu_interval){launched, gap.end}));
    return add_stall(device, is_known ? GPU_STALL_QUEUED : GPU_STALL_UNKNOWN, 0, gap.end - launched);
}

static pfl_error *take_piece(void *context, unsigned kind, struct gpu_interval piece)
{
    struct device *device = context;
    TRY(pfl_check_turn(device->sums->study->job, device->turn++));
    if (kind == GPU_IDLE)
        return explain_gap(device, piece);
    const struct gpu_activity *activity = &device->activities[piece.label];
    struct pfl_tally_row row = {kind, activity->name, activity->operator_name, .duration = piece.end - piece.start};
    TRY(pfl_tally_add(&device->sums->step_time, row));
    if (kind == GPU_COMMUNICATION) {
        device->summary->exposed_communication += row.duration;
        TRY(pfl_tally_add(&device->sums->run->exposed_kernels,
                          (struct pfl_tally_row){0, row.name, .duration = row.duration}));
    }
    pfl_name name = kind == GPU_COMPUTE && activity->operator_name ? activity->operator_name : activity->name;
    return keep_piece(device, (struct gpu_piece){piece.start, piece.end, name, kind, activity->collective});
}

// A copy holds the host up unless it is asynchronous and of pinned memory.
static bool is_blocking_copy(const struct pfl_dict *names, const struct gpu_activity *activity)
{
    const char *call = pfl_dict_cstr(names, activity->launch), *name = pfl_dict_cstr(names, activity->name);
    return activity->kind == GPU_MEMORY && strstr(call, "Memcpy") && !strstr(name, "DtoD") &&
           (!strstr(call, "Async") || strstr(name, "Pageable"));
}

static int by_end(const void *left, const void *right)
{
    return ORDER(((const struct gpu_interval *)left)->end, ((const struct gpu_interval *)right)->end);
}

static pfl_error *add_wait(struct device *device, const struct gpu_thread *thread, struct gpu_interval call)
{
    pfl_name outermost = gpu_name_at(thread, GPU_IN_CALL, call.start);
    return VEC_PUSH(&device->waits, (struct gpu_interval){call.start, call.end, outermost ? outermost : call.label});
}

static pfl_error *list_waits(struct device *device)
{
    const struct gpu_host *host = device->sums->host;
    SCOPED_MAP(seen);
    for (const struct gpu_activity *activity = device->activities; activity < device->activities + device->count;
         activity++) {
        if (activity->launch_track == PFL_NONE)
            continue;
        const struct gpu_thread *thread = &host->threads[activity->launch_track];
        if (activity->kind == GPU_MEMORY && is_blocking_copy(&device->sums->study->source->names, activity))
            TRY(add_wait(device, thread,
                         (struct gpu_interval){activity->launch_start, activity->launch_end, activity->launch}));
        if (pfl_map_get(&seen, 0, activity->launch_track) != PFL_NONE)
            continue;
        TRY(pfl_map_put(&seen, 0, activity->launch_track, 0));
        for (size_t i = 0; i < thread->waits.count; i++)
            TRY(add_wait(device, thread, thread->waits.at[i]));
    }
    return VEC_LONG_SORT(device->sums->study->job, &device->waits, by_end);
}

static pfl_error *take_lead(void *context, unsigned layer, struct gpu_interval piece)
{
    struct gpu_sums *sums = ((struct device *)context)->sums;
    if (sums->host->steps.count == 1) {
        sums->run->lead += piece.end - piece.start;
        sums->run->loader_in_lead += layer == GPU_IN_LOADER ? piece.end - piece.start : 0;
        sums->run->loader = layer == GPU_IN_LOADER ? piece.label : sums->run->loader;
    }
    return add_idle_step_time(context, layer, piece);
}

// N steps have only N - 1 gaps between them inside the span. With what lies outside it, each step counts in full.
static pfl_error *add_ends_of_steps(struct device *device, int64_t first, int64_t last)
{
    const struct gpu_host *host = device->sums->host;
    const struct pfl_filter *filter = device->sums->study->filter;
    if (!host->steps.count)
        return NULL;
    struct gpu_step earliest = host->steps.at[0], latest = host->steps.at[host->steps.count - 1];
    TRY(ask_host(device, earliest.track, (struct gpu_interval){MAX(earliest.start, filter->from), first}, take_lead));
    return ask_host(device, latest.track, (struct gpu_interval){last, MIN(latest.end, filter->to)}, add_idle_step_time);
}

pfl_error *gpu_examine_device(struct gpu_sums *sums, const struct gpu_activity *activities, size_t count,
                              bool keeps_pieces, struct gpu_summary_row *out)
{
    SCOPED(free_device) struct device device = {sums, activities, count, 0, keeps_pieces, out};
    int64_t first = activities[0].start, last = first;
    for (uint32_t i = 0; i < count; i++) {
        TRY(gpu_layer_add(&device.layers[activities[i].kind],
                          (struct gpu_interval){activities[i].start, activities[i].end, i}));
        last = MAX(last, activities[i].end);
    }
    int64_t *unions[] = {
        [GPU_COMPUTE] = &out->compute, [GPU_COMMUNICATION] = &out->communication, [GPU_MEMORY] = &out->memory};
    for (size_t kind = 0; kind < COUNT_OF(unions); kind++)
        for (size_t i = 0; i < device.layers[kind].count; i++)
            *unions[kind] += device.layers[kind].at[i].end - device.layers[kind].at[i].start;
    out->span = last - first;
    const struct gpu_host *host = sums->host;
    int64_t with_steps =
        !host->steps.count ? out->span
                           : MAX(last, host->steps.at[host->steps.count - 1].end) - MIN(first, host->steps.at[0].start);
    if ((pfl_filter_has_window(sums->study->filter) ? out->span : with_steps) > INT64_MAX / 1024 - sums->run->span)
        return pfl_fail(PFL_LIMIT, sums->study->source->input.path, "cut the stray activities off with --from or --to",
                        "the GPU's activities and steps span more than the limit of 104 days");
    TRY(list_waits(&device));
    TRY(gpu_share_out(&(struct gpu_sharing){device.layers, GPU_IDLE, &device, take_piece}, first, last));
    sums->run->devices++;
    sums->run->span += out->span;
    sums->run->exposed += out->exposed_communication;
    return add_ends_of_steps(&device, first, last);
}

static pfl_error *take_end(void *context, unsigned layer, struct gpu_interval piece)
{
    struct gpu_run *run = ((struct device *)context)->sums->run;
    run->with_ends += piece.end - piece.start;
    return pfl_tally_add(&run->ends, (struct pfl_tally_row){0, piece.label, .duration = piece.end - piece.start});
}

pfl_error *gpu_examine_ends(struct gpu_sums *sums, const struct gpu_activity *activities, size_t count)
{
    const struct gpu_host *host = sums->host;
    const struct pfl_filter *filter = sums->study->filter;
    if (!host->steps.count)
        return NULL;
    int64_t first = INT64_MAX, last = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        first = MIN(first, activities[i].start);
        last = MAX(last, activities[i].end);
    }
    struct device device = {sums};
    struct gpu_step earliest = host->steps.at[0], latest = host->steps.at[host->steps.count - 1];
    sums->run->with_ends = last - first;
    TRY(ask_host(&device, earliest.track, (struct gpu_interval){MAX(earliest.start, filter->from), first}, take_end));
    for (size_t i = 0; i < host->count; i++)
        if (host->threads[i].launches && host->threads[i].last_launch > last && !pfl_filter_has_window(filter))
            return NULL; // The GPU went on, and the trace lacks its work.
    return ask_host(&device, latest.track, (struct gpu_interval){last, MIN(latest.end, filter->to)}, take_end);
}
