// Folded stacks, as flame graph tools read them: "THREAD;OUTER;INNER WEIGHT", a line for each distinct stack.
#include "base/number.h"
#include "base/text.h"
#include "export/export.h"
#include "subjects/pieces.h"
#include "table/paths.h"

enum { LINES_PER_PIECE = 64 };
#include "subjects/profile/costs.h"

static const struct pfl_loss_kind other_metrics = {
    "other_events", "only the first event is exported, since weights of different events do not add up", NULL,
    "choose another with --event", false};

static const struct pfl_loss_kind nothing = {
    "no_samples", "there are no samples or regions to export", NULL,
    "widen the filter, if there is one; `perfloom info` shows what the recording has", false};

struct weight {
    uint32_t stack;
    pfl_name metric;
    int64_t sum;
};

struct track {
    struct pfl_map index;
    VEC(struct weight) weights;
    pfl_paths paths;
};

struct spelt_node {
    uint32_t parent;
    struct pfl_span name; /**< In `spelt`. */
    size_t path_size;     /**< Of the names up to this one, each with a byte after it. */
};

struct line {
    pfl_name thread;
    uint32_t node;
    int64_t weight;
};

struct folding {
    struct pfl_exporting *exporting;
    struct track *tracks;
    size_t track_count;

    struct pfl_tree tree; /**< Labelled with names, so stacks that differ only in addresses share a node. */
    VEC(struct spelt_node) nodes;
    struct pfl_map line_index;
    VEC(uint32_t) stack_nodes; /**< By stack. */
    VEC(struct line) lines;
    VEC(struct pfl_span) spellings; /**< By name, in `spelt`. */
    struct pfl_buffer spelt;
};

static pfl_error *take_samples(struct folding *folding, const struct pfl_batch *batch)
{
    struct samples_arrays rows = samples_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        struct track *track = &folding->tracks[rows.track[i]];
        size_t index = pfl_map_get(&track->index, rows.event[i], rows.stack[i]);
        if (index == PFL_NONE) {
            index = track->weights.count;
            TRY(VEC_PUSH(&track->weights, (struct weight){rows.stack[i], rows.event[i], 0}));
            TRY(pfl_map_put(&track->index, rows.event[i], rows.stack[i], index));
        }
        track->weights.at[index].sum += rows.weight[i] == PFL_NULL_I64 ? 0 : rows.weight[i];
    }
    return NULL;
}

static void spell(struct pfl_buffer *out, struct pfl_str name)
{
    size_t start = out->size;
    pfl_put_printable(out, name.size ? name : pfl_cstr("[unknown]"));
    for (size_t i = start; i < out->size; i++)
        out->at[i] = out->at[i] == ';' ? ':' : out->at[i];
}

static pfl_error *spell_once(struct folding *folding, pfl_name name)
{
    TRY(VEC_EXTEND(&folding->spellings, (size_t)name + 1, 0));
    if (likely(folding->spellings.at[name].size))
        return NULL;
    size_t start = folding->spelt.size;
    spell(&folding->spelt, pfl_dict_str(&folding->exporting->source->names, name));
    if (folding->spelt.failed || folding->spelt.size >= UINT32_MAX)
        return pfl_no_memory();
    folding->spellings.at[name] = (struct pfl_span){(uint32_t)start, (uint32_t)(folding->spelt.size - start)};
    return NULL;
}

// Spells the nodes that the tree has gained.
static pfl_error *spell_nodes(struct folding *folding)
{
    TRY(VEC_EXTEND(&folding->nodes, 1, 0));
    while (folding->nodes.count < folding->tree.nodes.count) {
        struct pfl_node node = folding->tree.nodes.at[folding->nodes.count];
        TRY(spell_once(folding, node.label));
        struct pfl_span name = folding->spellings.at[node.label];
        size_t path_size = folding->nodes.at[node.parent].path_size + name.size + 1;
        TRY(VEC_PUSH(&folding->nodes, (struct spelt_node){node.parent, name, path_size}));
    }
    return NULL;
}

// `*node` is the parent, and becomes the child.
static pfl_error *descend(struct folding *folding, pfl_name name, uint32_t *node)
{
    return pfl_tree_child(&folding->tree, *node, name, node);
}

// Finds the nodes of the stacks whose frames have come. Done during the scan, it overlaps with decoding.
static pfl_error *follow_stacks(struct folding *folding)
{
    const struct pfl_exporting *exporting = folding->exporting;
    const struct pfl_functions *functions = &exporting->functions;
    while (folding->stack_nodes.count < exporting->stacks.count) {
        const struct stacks_row *row = &exporting->stacks.at[folding->stack_nodes.count];
        if (row->frame >= functions->of_frames.count)
            break;
        uint32_t node = row->parent == PFL_NONE ? PFL_ROOT_NODE : folding->stack_nodes.at[row->parent];
        if (row->truncated)
            TRY(descend(folding, functions->list.at[PFL_TRUNCATED_FUNCTION].name, &node));
        TRY(descend(folding, functions->list.at[functions->of_frames.at[row->frame]].name, &node));
        TRY(VEC_PUSH(&folding->stack_nodes, node));
    }
    return NULL;
}

static pfl_error *take(void *context, const struct pfl_batch *batch)
{
    struct folding *folding = context;
    if (batch->schema->table == TABLE_slices)
        return pfl_paths_take(&folding->tracks[slices_of(batch).track[0]].paths, batch);
    if (batch->schema->table == TABLE_call_paths)
        return pfl_paths_take(&folding->tracks[call_paths_of(batch).track[0]].paths, batch);
    if (batch->schema->table == TABLE_stacks || batch->schema->table == TABLE_frames)
        return follow_stacks(folding);
    return batch->schema->table == TABLE_samples ? take_samples(folding, batch) : NULL;
}

static pfl_error *add_line(struct folding *folding, pfl_name thread, uint32_t node, int64_t weight)
{
    uint32_t index = pfl_map_get(&folding->line_index, thread, node);
    if (index != PFL_NONE) {
        folding->lines.at[index].weight += weight;
        return NULL;
    }
    TRY(pfl_map_put(&folding->line_index, thread, node, folding->lines.count));
    return VEC_PUSH(&folding->lines, (struct line){thread, node, weight});
}

static pfl_error *fold_samples(struct folding *folding, pfl_name metric)
{
    struct pfl_source *source = folding->exporting->source;
    pfl_name unknown = folding->exporting->functions.list.at[PFL_UNKNOWN_FUNCTION].name;
    for (uint32_t number = 0; number < folding->track_count; number++) {
        const struct track *track = &folding->tracks[number];
        struct tracks_row row = tracks_get(source->held.of[TABLE_tracks], number);
        // A profile that knows no threads has one blank track, which is not worth a frame.
        bool is_blank = folding->track_count == 1 && row.tid == PFL_NULL_I64 && row.location == PFL_NULL_U64;
        pfl_name thread = pfl_dict_str(&source->names, row.name).size ? row.name : is_blank ? 0 : unknown;
        TRY(spell_once(folding, thread));
        for (size_t i = 0; i < track->weights.count; i++) {
            if (!pfl_counts_for(folding->exporting->source, track->weights.at[i].metric, metric))
                continue;
            uint32_t stack = track->weights.at[i].stack,
                     node = stack == PFL_NONE ? PFL_ROOT_NODE : folding->stack_nodes.at[stack];
            if (stack == PFL_NONE)
                TRY(descend(folding, unknown, &node));
            TRY(add_line(folding, thread, node, track->weights.at[i].sum));
        }
    }
    return NULL;
}

// Ranks run the same code, so their paths are merged.
static pfl_error *fold_slices(struct folding *folding)
{
    for (struct track *track = folding->tracks; track < folding->tracks + folding->track_count; track++) {
        TRY(pfl_paths_merge(&track->paths, &folding->tree));
        for (size_t i = 0; i < track->paths.count; i++)
            TRY(add_line(folding, 0, track->paths.at[i].node, track->paths.at[i].self));
    }
    return NULL;
}

static bool has_rows(const struct folding *folding, pfl_name metric)
{
    for (const struct track *track = folding->tracks; track < folding->tracks + folding->track_count; track++) {
        for (size_t i = 0; metric && i < track->weights.count; i++)
            if (pfl_counts_for(folding->exporting->source, track->weights.at[i].metric, metric))
                return true;
        for (size_t i = 0; !metric && i < track->paths.count; i++)
            if (track->paths.at[i].self)
                return true;
    }
    return false;
}

static pfl_error *fold_first_metric(struct folding *folding)
{
    struct pfl_source *source = folding->exporting->source;
    const struct pfl_batch *metrics = source->held.of[TABLE_metrics];
    struct pfl_buffer *chosen = folding->exporting->metric;
    for (size_t i = 0; i < metrics->rows; i++) {
        struct metrics_row row = metrics_get(metrics, i);
        bool is_wall = pfl_str_is(row.table, "profile");
        if (is_wall != (folding->exporting->opened->filter.parts[0] != 0))
            continue;
        pfl_name code = is_wall || pfl_str_is(row.table, "samples") ? pfl_dict_find(&source->names, row.metric) : 0;
        if ((!code && !pfl_str_is(row.table, "slices")) || !has_rows(folding, code))
            continue;
        if (!chosen->size)
            pfl_put_str(chosen, row.metric);
        if (pfl_str_order(pfl_buffer_str(chosen), row.metric) == 0)
            TRY(code ? fold_samples(folding, code) : fold_slices(folding));
        else
            TRY(pfl_lose(&folding->exporting->losses, &other_metrics, 1, "%s, and not %.*s", pfl_buffer_cstr(chosen),
                         STR_ARGS(row.metric)));
    }
    return pfl_buffer_check(chosen);
}

// Some readers take a number before the weight for a second weight, and a line that starts with "# " for a comment.
static void guard_line(struct pfl_buffer *out, size_t start)
{
    if (out->failed)
        return;
    size_t end = out->size - 1;
    while (end > start && strchr("0123456789.", out->at[end - 1]))
        end--;
    if (end > start && out->at[end - 1] == ' ')
        out->at[end - 1] = '_';
    if (out->size - start > 2 && memcmp(out->at + start, "# ", 2) == 0)
        out->at[start + 1] = '_';
}

// Nodes know their parents, so the path is written from its end.
static void put_path(const struct folding *folding, uint32_t node, struct pfl_buffer *out)
{
    size_t size = folding->nodes.at[node].path_size;
    if (!pfl_buffer_reserve(out, size))
        return;
    out->size += size;
    for (char *at = out->at + out->size; node != PFL_ROOT_NODE; node = folding->nodes.at[node].parent) {
        struct pfl_span name = folding->nodes.at[node].name;
        *--at = ';';
        at = memcpy(at - name.size, folding->spelt.at + name.offset, name.size);
    }
    out->at[out->size - 1] = ' ';
}

static void put_line(const void *context, size_t row, struct pfl_buffer *out)
{
    const struct folding *folding = context;
    struct line line = folding->lines.at[row];
    if (!line.weight)
        return;
    size_t start = out->size;
    if (line.thread) {
        struct pfl_span name = folding->spellings.at[line.thread];
        pfl_put(out, folding->spelt.at + name.offset, name.size);
        pfl_putc(out, ';');
    }
    put_path(folding, line.node, out);
    guard_line(out, start);
    pfl_put_i64(out, line.weight);
    pfl_putc(out, '\n');
}

static pfl_error *collect(struct pfl_exporting *exporting)
{
    struct folding *folding;
    TRY(ALLOCATE(folding, 1));
    exporting->collected = folding;
    *folding = (struct folding){.exporting = exporting, .track_count = exporting->source->held.of[TABLE_tracks]->rows};
    TRY(ALLOCATE(folding->tracks, folding->track_count));
    uint64_t of_regions = pfl_tables_have(exporting->source->fills, TABLE_call_paths) ? PFL_ALL_COLUMNS : 0;
    struct pfl_request request = {0};
    request.columns[TABLE_slices] = of_regions;
    request.adds_slices = true;
    request.columns[TABLE_call_paths] = of_regions;
    return pfl_export_scan(exporting, request, take, folding);
}

static pfl_error *write_folded(struct pfl_exporting *exporting)
{
    struct folding *folding = exporting->collected;
    TRY(fold_first_metric(folding));
    TRY(spell_nodes(folding));
    TRY(pfl_export_rows(exporting, folding->lines.count, LINES_PER_PIECE, put_line, folding));
    TRY(pfl_job_check(exporting->job));
    return pfl_lose(&exporting->losses, &nothing, !folding->lines.count, "%s", "");
}

static void discard(void *collected)
{
    struct folding *folding = collected;
    for (size_t i = 0; folding->tracks && i < folding->track_count; i++) {
        pfl_map_free(&folding->tracks[i].index);
        free(folding->tracks[i].weights.at);
        free(folding->tracks[i].paths.at);
    }
    free(folding->tracks);
    pfl_tree_free(&folding->tree);
    pfl_map_free(&folding->line_index);
    free(folding->nodes.at);
    free(folding->stack_nodes.at);
    free(folding->lines.at);
    free(folding->spellings.at);
    pfl_buffer_free(&folding->spelt);
    free(folding);
}

const struct pfl_exporter pfl_folded_exporter = {
    .name = "folded",
    .about = "a line for each stack, for flamegraph.pl, inferno or speedscope",
    .needs = PFL_LIST(&TABLE_samples, &TABLE_call_paths),
    .takes_several = true,
    .write = write_folded,
    .collect = collect,
    .discard = discard,
};
