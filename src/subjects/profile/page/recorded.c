#include "subjects/profile/page/recorded.h"

#include "engine/scan.h"
#include "symbols/demangle.h"

struct path {
    uint32_t parent, track;
    pfl_name name;
    int64_t self;
};

/** What one thread of the scan has collected of its partition. */
struct collected {
    VEC(struct path) paths;
    VEC(struct pfl_track_weight) samples; /**< Their `node` is a row of `stacks` until the scan is over. */
};

struct scanning {
    struct pfl_recorded *recorded;
    struct collected *collected;
    unsigned threads;
    struct pfl_batch frames, stacks;
};

static void end_scanning(struct scanning *scanning)
{
    for (unsigned i = 0; scanning->collected && i < scanning->threads; i++) {
        free(scanning->collected[i].paths.at);
        free(scanning->collected[i].samples.at);
    }
    free(scanning->collected);
    pfl_batch_free(&scanning->frames);
    pfl_batch_free(&scanning->stacks);
}

void pfl_recorded_free(struct pfl_recorded *recorded)
{
    pfl_functions_free(&recorded->functions);
    free(recorded->regions.at);
    free(recorded->shown.at);
    pfl_tree_free(&recorded->tree);
    free(recorded->parents);
    free(recorded->labels);
    free(recorded->weights.at);
    for (size_t i = 0; i < recorded->timed.count; i++)
        pfl_spans_free(&recorded->timed.at[i].spans);
    free(recorded->timed.at);
    pfl_map_free(&recorded->timed_index);
    pfl_rescan_close(&recorded->rescan);
}

pfl_error *pfl_recorded_region(struct pfl_recorded *recorded, pfl_name name, uint32_t *function)
{
    TRY(VEC_EXTEND(&recorded->regions, (size_t)name + 1, 0));
    if (!recorded->regions.at[name]) {
        pfl_name shown = name;
        if (!recorded->source->settings->options.no_demangle) {
            SCOPED_BUFFER(text);
            pfl_put_demangled(&text, pfl_dict_cstr(&recorded->source->names, name));
            TRY(pfl_buffer_check(&text));
            TRY(pfl_intern(&recorded->source->names, pfl_buffer_str(&text), &shown));
        }
        TRY(pfl_functions_region(&recorded->functions, shown, &recorded->regions.at[name]));
    }
    *function = recorded->regions.at[name];
    return NULL;
}

static pfl_name show_name(struct pfl_recorded *recorded, pfl_name name)
{
    if (VEC_EXTEND(&recorded->shown, (size_t)name + 1, 0)) {
        recorded->page->failed = true;
        return 0;
    }
    if (!recorded->shown.at[name])
        recorded->shown.at[name] = pfl_page_name(recorded->page, pfl_dict_str(&recorded->source->names, name));
    return recorded->shown.at[name];
}

struct pfl_function pfl_recorded_function(struct pfl_recorded *recorded, uint32_t function)
{
    struct pfl_function shown = recorded->functions.list.at[function];
    shown.name = show_name(recorded, shown.name);
    shown.module = show_name(recorded, shown.module);
    return shown;
}

static pfl_error *take_samples(struct collected *collected, const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    TRY(VEC_RESERVE(&collected->samples, collected->samples.count + batch->rows));
    for (size_t i = 0; i < batch->rows; i++)
        collected->samples.at[collected->samples.count++] =
            (struct pfl_track_weight){rows.stack[i], rows.track[i], rows.event[i],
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
        if (pfl_tables_have(scanning->recorded->source->fills, TABLE_call_paths))
            TRY(weigh_paths(collected, batch));
        return pfl_take_timed_slices(scanning->recorded, batch);
    }
    if (table == TABLE_call_paths)
        return take_paths(collected, batch);
    return NULL;
}

// Each path's `parent` is overwritten with its node.
static pfl_error *commit(void *context, unsigned thread)
{
    struct scanning *scanning = context;
    struct pfl_recorded *recorded = scanning->recorded;
    struct collected *collected = &scanning->collected[thread];
    for (size_t i = 0; i < collected->paths.count; i++) {
        struct path *path = &collected->paths.at[i];
        uint32_t function, parent = path->parent == PFL_NONE ? 0 : collected->paths.at[path->parent].parent;
        TRY(pfl_recorded_region(recorded, path->name, &function));
        TRY(pfl_tree_child(&recorded->tree, parent, function, &path->parent));
        TRY(VEC_PUSH(&recorded->weights, (struct pfl_track_weight){path->parent, path->track, 0, path->self}));
    }
    collected->paths.count = 0;
    if (!recorded->weights.count) { // Saves a copy of all samples where there is one partition.
        free(recorded->weights.at);
        memcpy(&recorded->weights, &collected->samples, sizeof recorded->weights);
        memset(&collected->samples, 0, sizeof collected->samples);
    }
    for (size_t i = 0; i < collected->samples.count; i++)
        TRY(VEC_PUSH(&recorded->weights, collected->samples.at[i]));
    collected->samples.count = 0;
    return NULL;
}

static pfl_error *merge_stacks(struct scanning *scanning)
{
    struct pfl_recorded *recorded = scanning->recorded;
    SCOPED_FREE uint32_t *nodes = NULL;
    TRY(ALLOCATE(nodes, scanning->stacks.rows));
    TRY(pfl_functions_take(&recorded->functions, &scanning->frames));
    uint32_t truncated, unknown;
    TRY(pfl_tree_child(&recorded->tree, 0, PFL_TRUNCATED_FUNCTION, &truncated));
    TRY(pfl_tree_child(&recorded->tree, 0, PFL_UNKNOWN_FUNCTION, &unknown));
    for (size_t i = 0; i < scanning->stacks.rows; i++) {
        struct stacks_row row = stacks_get(&scanning->stacks, i);
        uint32_t parent = row.parent != PFL_NONE ? nodes[row.parent] : row.truncated ? truncated : 0;
        TRY(pfl_tree_child(&recorded->tree, parent, recorded->functions.of_frames.at[row.frame], &nodes[i]));
    }
    for (size_t i = 0; i < recorded->weights.count; i++) {
        struct pfl_track_weight *sample = &recorded->weights.at[i];
        if (sample->metric)
            sample->node = sample->node == PFL_NONE ? unknown : nodes[sample->node];
    }
    return NULL;
}

static pfl_error *lay_out(struct pfl_recorded *recorded)
{
    struct pfl_tree *tree = &recorded->tree;
    size_t count = tree->nodes.count;
    SCOPED_FREE uint32_t *parents = NULL;
    TRY(ALLOCATE(parents, count));
    TRY(ALLOCATE(recorded->parents, count));
    TRY(ALLOCATE(recorded->labels, count));
    for (size_t node = 0; node < count; node++) {
        parents[node] = tree->nodes.at[node].parent;
        recorded->labels[node] = tree->nodes.at[node].label;
    }
    TRY(pfl_tree_lay_out(tree, NULL, NULL));
    for (size_t node = 0; node < count; node++)
        recorded->parents[tree->places[node]] = tree->places[parents[node]];
    return NULL;
}

pfl_error *pfl_read_recorded(const struct pfl_pages *pages, const struct pfl_table_set *tables, struct pfl_page *page,
                             struct pfl_recorded *out)
{
    *out = (struct pfl_recorded){.tables = tables, .parts = pages->parts, .page = page};
    TRY(pfl_rescan_open(pages, tables, &out->rescan));
    struct pfl_source *source = out->source = out->rescan.opened->source;
    SCOPED(end_scanning)
    struct scanning scanning = {
        .recorded = out,
        .threads = out->rescan.workers,
        .frames = pfl_batch_of(TABLE_frames, source->number, &source->names),
        .stacks = pfl_batch_of(TABLE_stacks, source->number, &source->names),
    };
    TRY(ALLOCATE(scanning.collected, scanning.threads));
    TRY(pfl_functions_init(&out->functions, &source->names));
    TRY(pfl_choose_timed_tracks(out));
    struct pfl_request request = {0};
    request.columns[TABLE_samples] = request.columns[TABLE_stacks] = request.columns[TABLE_call_paths] =
        PFL_ALL_COLUMNS;
    request.columns[TABLE_frames] = PFL_FUNCTION_COLUMNS;
    request.columns[TABLE_slices] = PFL_ALL_COLUMNS & ~(PFL_BIT(slices_recursive) | PFL_BIT(slices_resumed));
    TRY(pfl_rescan_run(&out->rescan, &request, &(struct pfl_consumer){&scanning, take, commit}));
    TRY(merge_stacks(&scanning));
    return lay_out(out);
}
