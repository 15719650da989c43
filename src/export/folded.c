// Folded stacks, as flame graph tools read them: "THREAD;OUTER;INNER WEIGHT", a line for each distinct stack.
#include "base/number.h"
#include "base/text.h"
#include "export/export.h"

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

struct path {
    uint32_t parent;
    pfl_name name;
    int64_t self;
};

struct track {
    struct pfl_map index;
    VEC(struct weight) weights;
    VEC(struct path) paths;
};

/** A path of names. Stacks that differ only in addresses share one. */
struct node {
    uint32_t parent;
    pfl_name name;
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

    struct pfl_map node_index, line_index;
    VEC(struct node) nodes;
    VEC(uint32_t) stack_nodes; /**< By stack, or PFL_NONE. */
    VEC(struct line) lines;
    VEC(uint32_t) way;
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

static pfl_error *take(void *context, const struct pfl_batch *batch)
{
    struct folding *folding = context;
    for (size_t i = 0; batch->schema->table == TABLE_slices && i < batch->rows; i++) {
        struct slices_arrays rows = slices_of(batch);
        struct track *track = &folding->tracks[rows.track[i]];
        TRY(VEC_EXTEND(&track->paths, (size_t)rows.path[i] + 1, 0));
        track->paths.at[rows.path[i]].self += rows.self[i];
    }
    for (size_t i = 0; batch->schema->table == TABLE_call_paths && i < batch->rows; i++) {
        struct call_paths_row row = call_paths_get(batch, i);
        struct track *track = &folding->tracks[row.track];
        TRY(VEC_EXTEND(&track->paths, (size_t)row.path + 1, 0));
        track->paths.at[row.path] = (struct path){row.parent, row.name, track->paths.at[row.path].self};
    }
    return batch->schema->table == TABLE_samples ? take_samples(folding, batch) : NULL;
}

// `*node` is the parent, and becomes the child.
static pfl_error *descend(struct folding *folding, pfl_name name, uint32_t *node)
{
    uint32_t parent = *node;
    *node = pfl_map_get(&folding->node_index, parent, name);
    if (*node != PFL_NONE)
        return NULL;
    *node = (uint32_t)folding->nodes.count;
    TRY(VEC_PUSH(&folding->nodes, (struct node){parent, name}));
    return pfl_map_put(&folding->node_index, parent, name, *node);
}

static pfl_error *node_of(struct folding *folding, uint32_t stack, uint32_t *out)
{
    const struct pfl_exporting *exporting = folding->exporting;
    const struct pfl_function *functions = exporting->functions.list.at;
    *out = PFL_NONE;
    if (stack == PFL_NONE)
        return descend(folding, functions[PFL_UNKNOWN_FUNCTION].name, out);
    for (; stack != PFL_NONE && folding->stack_nodes.at[stack] == PFL_NONE; stack = exporting->stacks.at[stack].parent)
        TRY(VEC_PUSH(&folding->way, stack));
    *out = stack == PFL_NONE ? PFL_NONE : folding->stack_nodes.at[stack];
    while (folding->way.count) {
        const struct stacks_row *row = &exporting->stacks.at[folding->way.at[--folding->way.count]];
        if (row->truncated)
            TRY(descend(folding, functions[PFL_TRUNCATED_FUNCTION].name, out));
        TRY(descend(folding, functions[exporting->functions.of_frames.at[row->frame]].name, out));
        folding->stack_nodes.at[row->stack] = *out;
    }
    return NULL;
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
    TRY(VEC_EXTEND(&folding->stack_nodes, folding->exporting->stacks.count, 0xff));
    for (uint32_t number = 0; number < folding->track_count; number++) {
        const struct track *track = &folding->tracks[number];
        pfl_name thread = tracks_get(&source->held.of[TABLE_tracks], number).name;
        if (!pfl_dict_str(&source->names, thread).size)
            thread = folding->exporting->functions.list.at[PFL_UNKNOWN_FUNCTION].name;
        for (size_t i = 0; i < track->weights.count; i++) {
            uint32_t node;
            if (track->weights.at[i].metric != metric)
                continue;
            TRY(node_of(folding, track->weights.at[i].stack, &node));
            TRY(add_line(folding, thread, node, track->weights.at[i].sum));
        }
    }
    return NULL;
}

// Ranks run the same code, so their paths are merged. Each path's `parent` is overwritten with its node.
static pfl_error *fold_slices(struct folding *folding)
{
    for (const struct track *track = folding->tracks; track < folding->tracks + folding->track_count; track++) {
        for (struct path *path = track->paths.at; track->paths.count && path < track->paths.at + track->paths.count;
             path++) {
            path->parent = path->parent == PFL_NONE ? PFL_NONE : track->paths.at[path->parent].parent;
            TRY(descend(folding, path->name, &path->parent));
            TRY(add_line(folding, 0, path->parent, path->self));
        }
    }
    return NULL;
}

static bool has_rows(const struct folding *folding, pfl_name metric)
{
    for (const struct track *track = folding->tracks; track < folding->tracks + folding->track_count; track++) {
        for (size_t i = 0; metric && i < track->weights.count; i++)
            if (track->weights.at[i].metric == metric)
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
    const struct pfl_batch *metrics = &source->held.of[TABLE_metrics];
    struct pfl_buffer *chosen = folding->exporting->metric;
    for (size_t i = 0; i < metrics->rows; i++) {
        struct metrics_row row = metrics_get(metrics, i);
        pfl_name code = pfl_str_is(row.table, "samples") ? pfl_dict_find(&source->names, row.metric) : 0;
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

static void spell(struct pfl_buffer *out, struct pfl_str name)
{
    size_t start = out->size;
    pfl_put_printable(out, name.size ? name : pfl_cstr("[unknown]"));
    for (size_t i = start; i < out->size; i++)
        out->at[i] = out->at[i] == ';' ? ':' : out->at[i];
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

static pfl_error *put_name(struct folding *folding, pfl_name name, char after)
{
    TRY(VEC_EXTEND(&folding->spellings, (size_t)name + 1, 0));
    struct pfl_span *span = &folding->spellings.at[name];
    if (unlikely(!span->size)) {
        size_t start = folding->spelt.size;
        spell(&folding->spelt, pfl_dict_str(&folding->exporting->source->names, name));
        if (folding->spelt.failed || folding->spelt.size >= UINT32_MAX)
            return pfl_no_memory();
        *span = (struct pfl_span){(uint32_t)start, (uint32_t)(folding->spelt.size - start)};
    }
    pfl_put(&folding->exporting->output->text, folding->spelt.at + span->offset, span->size);
    pfl_putc(&folding->exporting->output->text, after);
    return NULL;
}

static pfl_error *put_lines(struct folding *folding)
{
    struct pfl_output *output = folding->exporting->output;
    for (size_t i = 0; i < folding->lines.count; i++) {
        struct line line = folding->lines.at[i];
        if (!line.weight)
            continue;
        size_t start = output->text.size;
        if (line.thread)
            TRY(put_name(folding, line.thread, ';'));
        for (uint32_t node = line.node; node != PFL_NONE; node = folding->nodes.at[node].parent)
            TRY(VEC_PUSH(&folding->way, folding->nodes.at[node].name));
        while (folding->way.count) {
            folding->way.count--;
            TRY(put_name(folding, folding->way.at[folding->way.count], folding->way.count ? ';' : ' '));
        }
        guard_line(&output->text, start);
        pfl_put_i64(&output->text, line.weight);
        pfl_putc(&output->text, '\n');
        TRY(pfl_output_pause(output));
    }
    return pfl_job_check(folding->exporting->job);
}

static pfl_error *write_folded(struct pfl_exporting *exporting)
{
    struct folding folding = {.exporting = exporting, .track_count = exporting->source->held.of[TABLE_tracks].rows};
    TRY(ALLOCATE(folding.tracks, folding.track_count));
    uint64_t of_regions = exporting->source->fills & PFL_TABLE_BIT(TABLE_call_paths) ? PFL_ALL_COLUMNS : 0;
    struct pfl_request request = {.columns = {[TABLE_slices] = of_regions, [TABLE_call_paths] = of_regions}};
    pfl_error *error = pfl_export_scan(exporting, request, take, &folding);
    error = error ? error : fold_first_metric(&folding);
    error = error ? error : put_lines(&folding);
    if (!error && !folding.lines.count)
        error = pfl_lose(&exporting->losses, &nothing, 1, "%s", "");
    for (size_t i = 0; i < folding.track_count; i++) {
        pfl_map_free(&folding.tracks[i].index);
        free(folding.tracks[i].weights.at);
        free(folding.tracks[i].paths.at);
    }
    free(folding.tracks);
    pfl_map_free(&folding.node_index);
    pfl_map_free(&folding.line_index);
    free(folding.nodes.at);
    free(folding.stack_nodes.at);
    free(folding.lines.at);
    free(folding.way.at);
    free(folding.spellings.at);
    pfl_buffer_free(&folding.spelt);
    return error;
}

const struct pfl_exporter pfl_folded_exporter = {"folded",
                                                 PFL_TABLE_BIT(TABLE_samples) | PFL_TABLE_BIT(TABLE_call_paths),
                                                 .takes_several = true, .write = write_folded};
