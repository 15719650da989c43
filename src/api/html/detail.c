// Scans a source for what the analyses do not keep: when things ran, and on which track.
#include "api/html/detail.h"

#include "engine/scan.h"
#include "subjects/realtime/tables.h"
#include "symbols/demangle.h"
#include "table/schemas/benchmarks.h"

enum { MOST_JOBS = 20000 };

struct path {
    uint32_t parent, track;
    pfl_name name;
    int64_t self;
};

/** What one thread of the scan has collected of its partition. */
struct collected {
    VEC(struct path) paths;
    VEC(struct pfl_weight) samples; /**< Their `node` is a row of `stacks` until the scan is over. */
};

struct scanning {
    struct pfl_detail detail;
    struct collected *collected;
    unsigned threads;
    struct pfl_batch frames, stacks, jobs, measurements;
    size_t missed_jobs, jobs_left_out;
};

static void end_scanning(struct scanning *scanning)
{
    struct pfl_detail *detail = &scanning->detail;
    for (unsigned i = 0; scanning->collected && i < scanning->threads; i++) {
        free(scanning->collected[i].paths.at);
        free(scanning->collected[i].samples.at);
    }
    free(scanning->collected);
    pfl_batch_free(&scanning->frames);
    pfl_batch_free(&scanning->stacks);
    pfl_batch_free(&scanning->jobs);
    pfl_batch_free(&scanning->measurements);
    pfl_functions_free(&detail->functions);
    free(detail->regions.at);
    free(detail->shown.at);
    free(detail->listed.at);
    free(detail->nodes.at);
    pfl_map_free(&detail->node_index);
    free(detail->weights.at);
    for (size_t i = 0; i < detail->lanes.count; i++)
        pfl_spans_free(&detail->lanes.at[i].strip);
    free(detail->lanes.at);
    pfl_map_free(&detail->lane_index);
}

pfl_error *pfl_detail_region(struct pfl_detail *detail, pfl_name name, uint32_t *function)
{
    TRY(VEC_EXTEND(&detail->regions, (size_t)name + 1, 0));
    if (!detail->regions.at[name]) {
        pfl_name shown = name;
        if (detail->demangle) {
            SCOPED_BUFFER(text);
            pfl_put_demangled(&text, pfl_dict_cstr(&detail->source->names, name));
            TRY(pfl_buffer_check(&text));
            TRY(pfl_intern(&detail->source->names, pfl_buffer_str(&text), &shown));
        }
        TRY(pfl_functions_region(&detail->functions, shown, &detail->regions.at[name]));
    }
    *function = detail->regions.at[name];
    return NULL;
}

pfl_error *pfl_detail_mention(struct pfl_detail *detail, uint32_t function, uint32_t *out)
{
    TRY(VEC_EXTEND(&detail->shown, (size_t)function + 1, 0));
    if (!detail->shown.at[function]) {
        TRY(VEC_PUSH(&detail->listed, function));
        detail->shown.at[function] = (uint32_t)detail->listed.count;
    }
    *out = detail->shown.at[function] - 1;
    return NULL;
}

static pfl_error *find_node(struct pfl_detail *detail, uint32_t parent, uint32_t function, uint32_t *out)
{
    *out = pfl_map_get(&detail->node_index, parent, function);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)detail->nodes.count;
    TRY(VEC_PUSH(&detail->nodes, (struct pfl_node){parent, function}));
    return pfl_map_put(&detail->node_index, parent, function, *out);
}

static pfl_error *take_samples(struct collected *collected, const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    TRY(VEC_RESERVE(&collected->samples, collected->samples.count + batch->rows));
    for (size_t i = 0; i < batch->rows; i++)
        collected->samples.at[collected->samples.count++] =
            (struct pfl_weight){rows.stack[i], rows.track[i], rows.event[i],
                                rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i], rows.time[i]};
    return NULL;
}

static pfl_error *weigh_paths(struct collected *collected, const struct pfl_batch *batch)
{
    struct slices_arrays rows = slices_of(batch);
    for (size_t i = 0, count = batch->rows; i < count; i++) {
        if (unlikely(rows.path[i] >= collected->paths.count))
            TRY(VEC_EXTEND(&collected->paths, (size_t)rows.path[i] + 1, 0));
        collected->paths.at[rows.path[i]].self += rows.self[i];
    }
    return NULL;
}

static pfl_error *take_paths(struct collected *collected, const struct pfl_batch *batch)
{
    for (size_t i = 0; i < batch->rows; i++) {
        struct call_paths_row row = call_paths_get(batch, i);
        TRY(VEC_EXTEND(&collected->paths, (size_t)row.path + 1, 0));
        struct path *path = &collected->paths.at[row.path];
        *path = (struct path){row.parent, row.track, row.name, path->self};
    }
    return NULL;
}

// Jobs that missed their deadline have room of their own, so that no number of timely ones crowds them out.
static pfl_error *take_jobs(struct scanning *scanning, const struct pfl_batch *batch)
{
    const struct pfl_table_set *tables = scanning->detail.tables;
    size_t most_each = MOST_JOBS / scanning->detail.parts / 2;
    bool all_fit = schedule_get(&tables->of[TABLE_schedule], 0).jobs <= (int64_t)most_each;
    int64_t last_timely = all_fit ? INT64_MAX : (int64_t)(most_each / MAX(tables->of[TABLE_task_stats].rows, 1));
    for (size_t i = 0; i < batch->rows; i++) {
        struct jobs_row job = jobs_get(batch, i);
        size_t kept = job.missed ? scanning->missed_jobs : scanning->jobs.rows - scanning->missed_jobs;
        if (kept >= most_each || (!job.missed && job.job > last_timely)) {
            scanning->jobs_left_out++;
            continue;
        }
        scanning->missed_jobs += job.missed;
        TRY(pfl_batch_copy_row(&scanning->jobs, batch, i));
    }
    return NULL;
}

static pfl_error *take(void *context, unsigned thread, const struct pfl_batch *batch)
{
    struct scanning *scanning = context;
    struct collected *collected = &scanning->collected[thread];
    pfl_table table = batch->schema->table;
    if (table == TABLE_frames)
        return pfl_batch_append(&scanning->frames, batch);
    if (table == TABLE_stacks)
        return pfl_batch_append(&scanning->stacks, batch);
    if (table == TABLE_samples)
        return take_samples(collected, batch);
    if (table == TABLE_slices) {
        if (pfl_tables_have(scanning->detail.source->fills, TABLE_call_paths))
            TRY(weigh_paths(collected, batch));
        return pfl_lanes_take_slices(&scanning->detail, batch);
    }
    if (table == TABLE_call_paths)
        return take_paths(collected, batch);
    if (table == TABLE_jobs)
        return take_jobs(scanning, batch);
    if (table == TABLE_measurements)
        return pfl_batch_append(&scanning->measurements, batch);
    return NULL;
}

// Each path's `parent` is overwritten with its node.
static pfl_error *commit(void *context, unsigned thread)
{
    struct scanning *scanning = context;
    struct pfl_detail *detail = &scanning->detail;
    struct collected *collected = &scanning->collected[thread];
    for (size_t i = 0; i < collected->paths.count; i++) {
        struct path *path = &collected->paths.at[i];
        uint32_t function, parent = path->parent == PFL_NONE ? 0 : collected->paths.at[path->parent].parent;
        TRY(pfl_detail_region(detail, path->name, &function));
        TRY(find_node(detail, parent, function, &path->parent));
        TRY(VEC_PUSH(&detail->weights, (struct pfl_weight){path->parent, path->track, 0, path->self}));
    }
    collected->paths.count = 0;
    if (!detail->weights.count) { // Saves a copy of all samples where there is one partition.
        free(detail->weights.at);
        memcpy(&detail->weights, &collected->samples, sizeof detail->weights);
        memset(&collected->samples, 0, sizeof collected->samples);
    }
    for (size_t i = 0; i < collected->samples.count; i++)
        TRY(VEC_PUSH(&detail->weights, collected->samples.at[i]));
    collected->samples.count = 0;
    return NULL;
}

static pfl_error *merge_stacks(struct scanning *scanning)
{
    struct pfl_detail *detail = &scanning->detail;
    SCOPED_FREE uint32_t *nodes = NULL;
    TRY(ALLOCATE(nodes, scanning->stacks.rows));
    TRY(pfl_functions_take(&detail->functions, &scanning->frames));
    uint32_t truncated, unknown;
    TRY(find_node(detail, 0, PFL_TRUNCATED_FUNCTION, &truncated));
    TRY(find_node(detail, 0, PFL_UNKNOWN_FUNCTION, &unknown));
    for (size_t i = 0; i < scanning->stacks.rows; i++) {
        struct stacks_row row = stacks_get(&scanning->stacks, i);
        uint32_t parent = row.parent != PFL_NONE ? nodes[row.parent] : row.truncated ? truncated : 0;
        TRY(find_node(detail, parent, detail->functions.of_frames.at[row.frame], &nodes[i]));
    }
    for (size_t i = 0; i < detail->weights.count; i++) {
        struct pfl_weight *sample = &detail->weights.at[i];
        if (sample->metric)
            sample->node = sample->node == PFL_NONE ? unknown : nodes[sample->node];
    }
    return NULL;
}

static pfl_error *scan(struct scanning *scanning, struct pfl_opened *opened, const struct pfl_job *job)
{
    struct pfl_request request = {0};
    request.columns[TABLE_samples] = request.columns[TABLE_stacks] = request.columns[TABLE_call_paths] =
        request.columns[TABLE_jobs] = request.columns[TABLE_measurements] = PFL_ALL_COLUMNS;
    request.columns[TABLE_frames] = PFL_FUNCTION_COLUMNS;
    request.columns[TABLE_slices] = PFL_ALL_COLUMNS & ~(PFL_BIT(slices_recursive) | PFL_BIT(slices_resumed));
    pfl_table_bits wanted = {0};
    for (pfl_table table = 0; table < pfl_table_count; table++)
        if (request.columns[table])
            pfl_tables_add(&wanted, table);
    if (pfl_tables_are_none(pfl_tables_in_both(opened->source->fills, wanted)))
        return NULL;
    SCOPED(pfl_losses_free) struct pfl_losses told = {0}; // The study has reported them.
    return pfl_scan_source(opened, job, &request, &(struct pfl_consumer){scanning, take, commit}, &told);
}

static void put_names(struct pfl_buffer *json, const struct pfl_detail *detail)
{
    pfl_html_key(json, "functions");
    pfl_putc(json, '[');
    for (size_t i = 0; i < detail->listed.count; i++) {
        const struct pfl_function *function = &detail->functions.list.at[detail->listed.at[i]];
        pfl_puts(json, i ? ",[" : "[");
        pfl_html_put_name(json, pfl_dict_str(&detail->source->names, function->name));
        pfl_putc(json, ',');
        pfl_html_put_name(json, pfl_dict_str(&detail->source->names, function->module));
        pfl_putc(json, ']');
    }
    pfl_putc(json, ']');
}

pfl_error *pfl_html_put_detail(struct pfl_buffer *json, struct pfl_opened *opened, const struct pfl_job *job,
                               const struct pfl_table_set *tables, size_t parts, int64_t shift)
{
    struct pfl_source *source = opened->source;
    SCOPED(end_scanning)
    struct scanning scanning = {
        .detail = {source, tables, parts, shift, !source->settings->options.no_demangle},
        .threads = pfl_worker_count(opened, job),
        .frames = pfl_batch_of(TABLE_frames, source->number, &source->names),
        .stacks = pfl_batch_of(TABLE_stacks, source->number, &source->names),
        .jobs = pfl_batch_of(TABLE_jobs, source->number, &source->names),
        .measurements = pfl_batch_of(TABLE_measurements, source->number, &source->names),
    };
    struct pfl_detail *detail = &scanning.detail;
    TRY(ALLOCATE(scanning.collected, scanning.threads));
    TRY(pfl_functions_init(&detail->functions, &source->names));
    TRY(VEC_PUSH(&detail->nodes, (struct pfl_node){0, PFL_ROOT_FUNCTION}));
    TRY(pfl_lanes_choose(detail));
    TRY(scan(&scanning, opened, job));
    TRY(merge_stacks(&scanning));
    TRY(pfl_html_put_profiles(json, detail));
    TRY(pfl_html_put_lanes(json, detail));
    put_names(json, detail);
    pfl_html_key(json, "scanned");
    pfl_putc(json, '{');
    pfl_html_put_table(json, &scanning.jobs, SIZE_MAX);
    pfl_putf(json, "},\"jobs_left_out\":%zu", scanning.jobs_left_out);
    return pfl_html_put_runs(json, &scanning.measurements, parts);
}
