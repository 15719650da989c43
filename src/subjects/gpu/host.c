#include "subjects/gpu/host.h"

#include "base/long_work.h"
#include "table/schemas/chrome.h"

#define STEP "ProfilerStep#"

/** What a text means as a slice's name, and as its category. */
struct meaning {
    bool is_known, is_loader, is_step, synchronizes, launches;
    uint8_t role;
};

struct reading {
    const struct pfl_study *study;
    struct gpu_host *host;
    VEC(struct meaning) *meanings; /**< By worker and name. */
};

void gpu_host_free(struct gpu_host *host)
{
    for (size_t i = 0; host->threads && i < host->count; i++) {
        struct gpu_thread *thread = &host->threads[i];
        free(thread->slices.at);
        free(thread->steps.at);
        for (size_t layer = 0; layer < GPU_HOST_LAYERS; layer++)
            free(thread->layers[layer].at);
        free(thread->operators.at);
        free(thread->waits.at);
    }
    free(host->threads);
    free(host->steps.at);
}

static ALWAYS_INLINE pfl_error *find_meaning(const struct reading *reading, unsigned worker, pfl_name name,
                                             struct meaning *out)
{
    __auto_type known = &reading->meanings[worker];
    if (unlikely(name >= known->count || !known->at[name].is_known)) {
        TRY(VEC_EXTEND(known, (size_t)name + 1, 0));
        const char *text = pfl_dict_cstr(&reading->study->source->names, name);
        known->at[name] = (struct meaning){true,
                                           strstr(text, "DataLoader") != NULL,
                                           pfl_str_starts(pfl_cstr(text), STEP),
                                           strstr(text, "Synchronize") != NULL,
                                           strstr(text, "Launch") != NULL,
                                           (uint8_t)pfl_torch_role_of(pfl_cstr(text))};
    }
    *out = known->at[name];
    return NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    const struct reading *reading = context;
    struct slices_arrays rows = slices_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        struct gpu_thread *thread = &reading->host->threads[rows.track[i]];
        struct meaning name, category;
        TRY(find_meaning(reading, worker, rows.name[i], &name));
        TRY(find_meaning(reading, worker, rows.category[i], &category));
        int64_t start = rows.start[i], end = start + rows.duration[i];
        bool is_api_call = category.role == PFL_TORCH_API_CALL, is_operator = category.role == PFL_TORCH_OPERATOR;
        bool is_annotation = category.role == PFL_TORCH_ANNOTATION;
        if (is_api_call && name.launches)
            thread->last_launch = MAX(thread->last_launch, start);
        if (name.is_step && category.role != PFL_TORCH_DEVICE_NOTE) {
            const char *digits = pfl_dict_cstr(&reading->study->source->names, rows.name[i]) + strlen(STEP);
            TRY(VEC_PUSH(&thread->steps,
                         (struct gpu_step){start, end, MAX(strtoll(digits, NULL, 10), 0), rows.track[i]}));
        } else if (thread->launches && (name.is_loader || is_operator || is_api_call || is_annotation)) {
            TRY(VEC_PUSH(&thread->slices,
                         (struct gpu_host_slice){start, end, rows.name[i], rows.depth[i], name.is_loader, is_operator,
                                                 is_operator || is_api_call, is_annotation,
                                                 is_api_call && name.synchronizes}));
        }
    }
    return NULL;
}

static int outer_first(const void *left, const void *right)
{
    const struct gpu_host_slice *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start)
           : a->end != b->end   ? ORDER(b->end, a->end)
                                : ORDER((int)a->depth, (int)b->depth);
}

struct annotating {
    VEC(struct gpu_interval) open;
    int64_t now;
};

// Gives the time up to `until` to the innermost annotation.
static pfl_error *annotate(struct annotating *annotating, int64_t until, gpu_layer *layer)
{
    for (; annotating->open.count; annotating->open.count--) {
        struct gpu_interval inner = annotating->open.at[annotating->open.count - 1];
        TRY(gpu_layer_add(layer, (struct gpu_interval){annotating->now, MIN(inner.end, until), inner.label}));
        if (inner.end > until)
            break;
    }
    annotating->now = until;
    return NULL;
}

static pfl_error *add_operator(struct gpu_thread *thread, const struct gpu_host_slice *slice)
{
    uint32_t parent = (uint32_t)thread->operators.count - 1;
    while (parent != PFL_NONE && thread->operators.at[parent].end < slice->end)
        parent = thread->operators.at[parent].parent;
    return VEC_PUSH(&thread->operators, (struct gpu_operator){slice->start, slice->end, slice->name, parent});
}

static pfl_error *lay_out(void *context, size_t track, unsigned slot)
{
    const struct reading *reading = context;
    struct gpu_thread *thread = &reading->host->threads[track];
    TRY(VEC_LONG_SORT(reading->study->job, &thread->slices, outer_first));
    SCOPED_VEC struct annotating annotating = {0};
    for (size_t i = 0; i < thread->slices.count; i++) {
        const struct gpu_host_slice *slice = &thread->slices.at[i];
        struct gpu_interval interval = {slice->start, slice->end, slice->name};
        TRY(slice->is_loader ? gpu_layer_add(&thread->layers[GPU_IN_LOADER], interval) : NULL);
        TRY(slice->is_call ? gpu_layer_add(&thread->layers[GPU_IN_CALL], interval) : NULL);
        TRY(slice->is_operator ? add_operator(thread, slice) : NULL);
        TRY(slice->synchronizes ? VEC_PUSH(&thread->waits, interval) : NULL);
        if (slice->is_annotation) {
            TRY(annotate(&annotating, slice->start, &thread->layers[GPU_IN_ANNOTATION]));
            TRY(VEC_PUSH(&annotating.open, interval));
        }
    }
    free(TAKE(thread->slices.at));
    return annotate(&annotating, INT64_MAX, &thread->layers[GPU_IN_ANNOTATION]);
}

static int by_start(const void *left, const void *right)
{
    const struct gpu_step *a = left, *b = right;
    return a->start != b->start ? ORDER(a->start, b->start) : ORDER(a->number, b->number);
}

// Should several threads mark a step, it counts once.
static pfl_error *gather_steps(const struct pfl_job *job, struct gpu_host *host)
{
    SCOPED_MAP(tracks);
    for (size_t track = 0; track < host->count; track++) {
        for (size_t i = 0; i < host->threads[track].steps.count; i++) {
            struct gpu_step step = host->threads[track].steps.at[i];
            uint32_t first = pfl_map_get(&tracks, 0, (uint64_t)step.number);
            if (first != PFL_NONE && first != track)
                continue;
            TRY(pfl_map_put(&tracks, 0, (uint64_t)step.number, track));
            TRY(VEC_PUSH(&host->steps, step));
        }
    }
    return VEC_LONG_SORT(job, &host->steps, by_start);
}

pfl_error *gpu_read_host(const struct pfl_study *study, struct gpu_host *host)
{
    struct reading reading = {study, host};
    TRY(ALLOCATE(reading.meanings, study->workers));
    struct pfl_request request = {.adds_slices = true,
                                  .filter = &(struct pfl_filter){.from = INT64_MIN, .to = INT64_MAX}};
    request.columns[TABLE_slices] = PFL_BIT(slices_track) | PFL_BIT(slices_name) | PFL_BIT(slices_category) |
                                    PFL_BIT(slices_start) | PFL_BIT(slices_duration) | PFL_BIT(slices_depth);
    pfl_error *error = pfl_study_again(study, &request, &(struct pfl_consumer){&reading, take, NULL});
    for (unsigned i = 0; i < study->workers; i++)
        free(reading.meanings[i].at);
    free(reading.meanings);
    TRY(error);
    struct pfl_pool *pool = study->job->caller->pool;
    TRY(pfl_pool_run(
        pool, &(struct pfl_pipeline){&reading, host->count, pfl_pool_slots(pool, host->count), NULL, lay_out, NULL}));
    return gather_steps(study->job, host);
}

pfl_name gpu_operator_around(const struct gpu_thread *thread, int64_t start, int64_t end)
{
    const struct gpu_operator *operators = thread->operators.at;
    uint32_t found = (uint32_t)FIRST_WITHOUT(i, 0, thread->operators.count, operators[i].start <= start) - 1;
    while (found != PFL_NONE && operators[found].end < end)
        found = operators[found].parent;
    return found == PFL_NONE ? 0 : operators[found].name;
}

pfl_name gpu_name_at(const struct gpu_thread *thread, unsigned layer, int64_t time)
{
    const gpu_layer *named = &thread->layers[layer];
    size_t found = FIRST_WITHOUT(i, 0, named->count, named->at[i].end <= time);
    return found < named->count && named->at[found].start <= time ? named->at[found].label : 0;
}

int64_t gpu_step_at(const struct gpu_host *host, int64_t time)
{
    size_t after = FIRST_WITHOUT(i, 0, host->steps.count, host->steps.at[i].start <= time);
    return after && host->steps.at[after - 1].end >= time ? host->steps.at[after - 1].number : -1;
}
