// pprof's profile.proto: one profile of all sources, with a column of values for each metric.
#include "engine/study.h"
#include "export/export.h"
#include "export/protobuf.h"
#include "export/sampled.h"
#include "subjects/profile/tables.h"
#include "table/tree.h"

// The numbers of fields.
enum { SAMPLE_TYPE = 1, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DURATION = 10, DEFAULT_SAMPLE_TYPE = 14 };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_INLINE_FRAMES = 10 };
enum { LOCATION_MAPPING = 2, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_NAME = 2, FUNCTION_FILE = 4 };

struct cost {
    uint32_t node, column;
    pfl_name thread;
    int64_t value;
};

/** A string's index is its code in `strings`, so functions and locations are written as they are met. */
struct pprof {
    struct pfl_output *output;
    struct pfl_dict strings;
    struct pfl_map columns, mappings, functions;
    uint32_t locations;
    struct pfl_tree tree; /**< Labelled with locations. */
    VEC(struct cost) costs;
    int64_t duration; /**< The sum over the sources, as pprof merges them. */
    bool lacks_duration;
};

struct place {
    struct pfl_str name, module, file;
    uint64_t address;
    uint32_t line;
};

static pfl_error *put_string(struct pprof *pprof, unsigned field, struct pfl_str text)
{
    pfl_name code = 0;
    if (text.size)
        TRY(pfl_intern(&pprof->strings, text, &code));
    protobuf_number(&pprof->output->text, field, code);
    return NULL;
}

static pfl_error *column_of(struct pprof *pprof, struct pfl_str metric, struct pfl_str unit, uint32_t *out)
{
    pfl_name name, unit_name;
    TRY(pfl_intern(&pprof->strings, metric, &name));
    unit = pfl_str_is(unit, "ns") ? pfl_cstr("nanoseconds") : pfl_str_is(unit, "bytes") ? unit : pfl_cstr("count");
    TRY(pfl_intern(&pprof->strings, unit, &unit_name));
    *out = pfl_map_get(&pprof->columns, unit_name, name);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)pprof->columns.count;
    struct pfl_buffer *text = &pprof->output->text;
    if (*out == 0)
        protobuf_number(text, DEFAULT_SAMPLE_TYPE, name);
    size_t type = protobuf_begin(text, SAMPLE_TYPE);
    protobuf_number(text, TYPE_NAME, name);
    protobuf_number(text, TYPE_UNIT, unit_name);
    protobuf_end(text, type);
    return pfl_map_put(&pprof->columns, unit_name, name, *out);
}

// It claims to have all that symbols could add, or pprof would look for the file and name the code anew.
static pfl_error *mapping_of(struct pprof *pprof, struct pfl_str module, pfl_name *out)
{
    struct pfl_buffer *text = &pprof->output->text;
    TRY(pfl_intern(&pprof->strings, module.size ? module : pfl_cstr("[none]"), out));
    if (pfl_map_get(&pprof->mappings, 0, *out) != PFL_NONE)
        return NULL;
    size_t mapping = protobuf_begin(text, MAPPING);
    protobuf_number(text, ID, *out);
    protobuf_number(text, MAPPING_FILE, *out);
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_INLINE_FRAMES; field++)
        protobuf_number(text, field, true);
    protobuf_end(text, mapping);
    return pfl_map_put(&pprof->mappings, 0, *out, 0);
}

// Without a system name, pprof takes the name as finished and does not shorten it.
static pfl_error *function_of(struct pprof *pprof, struct place place, uint32_t *out)
{
    struct pfl_buffer *text = &pprof->output->text;
    pfl_name name, file;
    TRY(pfl_intern(&pprof->strings, place.name, &name));
    TRY(pfl_intern(&pprof->strings, place.file, &file));
    *out = pfl_map_get(&pprof->functions, file, name);
    if (*out != PFL_NONE)
        return NULL;
    *out = (uint32_t)pprof->functions.count + 1;
    size_t function = protobuf_begin(text, FUNCTION);
    protobuf_number(text, ID, *out);
    protobuf_number(text, FUNCTION_NAME, name);
    protobuf_number(text, FUNCTION_FILE, file);
    protobuf_end(text, function);
    return pfl_map_put(&pprof->functions, file, name, *out);
}

static pfl_error *add_location(struct pprof *pprof, struct place place)
{
    struct pfl_buffer *text = &pprof->output->text;
    uint32_t mapping, function;
    TRY(mapping_of(pprof, place.module, &mapping));
    TRY(function_of(pprof, place, &function));
    size_t location = protobuf_begin(text, LOCATION);
    protobuf_number(text, ID, ++pprof->locations);
    protobuf_number(text, LOCATION_MAPPING, mapping);
    protobuf_number(text, LOCATION_ADDRESS, place.address);
    size_t line = protobuf_begin(text, LOCATION_LINE);
    protobuf_number(text, LINE_FUNCTION, function);
    protobuf_number(text, LINE_NUMBER, place.line);
    protobuf_end(text, line);
    protobuf_end(text, location);
    return pfl_output_pause(pprof->output);
}

static pfl_error *add_frames(struct pprof *pprof, const struct pfl_sampled *sampled)
{
    const struct pfl_dict *names = &sampled->exporting->source->names;
    const struct pfl_functions *functions = &sampled->exporting->functions;
    for (size_t i = 0; i < sampled->frames.rows; i++) {
        struct frames_row row = frames_get(&sampled->frames, i);
        TRY(add_location(pprof, (struct place){pfl_dict_str(names, functions->list.at[functions->of_frames.at[i]].name),
                                               pfl_dict_str(names, row.module), pfl_dict_str(names, row.file),
                                               row.address == PFL_NULL_U64 ? 0 : row.address,
                                               row.line == PFL_NONE ? 0 : row.line}));
    }
    return add_location(pprof, (struct place){pfl_dict_str(names, functions->list.at[PFL_UNKNOWN_FUNCTION].name)});
}

static pfl_error *add_samples_of(struct pprof *pprof, const struct pfl_sampled *sampled, struct metrics_row metric,
                                 uint32_t first_node)
{
    struct pfl_source *source = sampled->exporting->source;
    pfl_name event = pfl_dict_find(&source->names, metric.metric);
    uint32_t column = PFL_NONE, stackless = (uint32_t)sampled->exporting->stacks.count;
    for (uint32_t track = 0; track < sampled->track_count; track++) {
        SCOPED_MAP(known);
        struct cost cost = {0};
        TRY(pfl_intern(&pprof->strings,
                       pfl_dict_str(&source->names, tracks_get(source->held.of[TABLE_tracks], track).name),
                       &cost.thread));
        for (size_t i = 0; i < sampled->tracks[track].count; i++) {
            const struct samples_row *row = &sampled->tracks[track].at[i];
            if (row->event != event || row->weight == PFL_NULL_I64)
                continue;
            if (column == PFL_NONE)
                TRY(column_of(pprof, metric.metric, metric.unit, &column));
            cost.column = column;
            cost.node = first_node + MIN(row->stack, stackless);
            size_t index = MIN(pfl_map_get(&known, 0, cost.node), pprof->costs.count);
            if (index == pprof->costs.count) {
                TRY(pfl_map_put(&known, 0, cost.node, index));
                TRY(VEC_PUSH(&pprof->costs, cost));
            }
            pprof->costs.at[index].value += row->weight;
        }
    }
    return NULL;
}

static pfl_error *take(void *sampled, const struct pfl_batch *batch)
{
    return pfl_sampled_take(sampled, batch);
}

static pfl_error *add_samples(struct pfl_exporting *exporting)
{
    struct pprof *pprof = exporting->shared;
    SCOPED(pfl_sampled_free) struct pfl_sampled sampled = {0};
    TRY(pfl_sampled_init(&sampled, exporting));
    struct pfl_request request = {0};
    request.columns[TABLE_frames] = PFL_BIT(frames_file) | PFL_BIT(frames_line);
    TRY(pfl_export_scan(exporting, request, take, &sampled));
    uint32_t first_location = pprof->locations + 1, first_node = pfl_tree_next_node(&pprof->tree);
    TRY(add_frames(pprof, &sampled));
    for (size_t i = 0; i < exporting->stacks.count; i++) {
        const struct stacks_row *row = &exporting->stacks.at[i];
        uint32_t parent = row->parent == PFL_NONE ? PFL_ROOT_NODE : first_node + row->parent;
        TRY(pfl_tree_append(&pprof->tree, parent, first_location + row->frame));
    }
    TRY(pfl_tree_append(&pprof->tree, PFL_ROOT_NODE, pprof->locations));
    const struct pfl_batch *metrics = exporting->source->held.of[TABLE_metrics];
    for (size_t i = 0; i < metrics->rows; i++)
        if (pfl_str_is(metrics_get(metrics, i).table, "samples"))
            TRY(add_samples_of(pprof, &sampled, metrics_get(metrics, i), first_node));
    return NULL;
}

// Regions come as their call tree, and files, events and tasks as stacks of one frame.
static pfl_error *add_computed(struct pprof *pprof, const struct pfl_table_set *tables)
{
    const struct pfl_batch *tree = tables->of[TABLE_call_tree], *profile = tables->of[TABLE_profile];
    SCOPED_VEC VEC(uint32_t) path = {0};
    for (size_t i = 0; i < (tree->rows ? tree->rows : profile->rows); i++) {
        struct profile_row flat = tree->rows ? (struct profile_row){0} : profile_get(profile, i);
        struct call_tree_row row =
            tree->rows ? call_tree_get(tree, i)
                       : (struct call_tree_row){flat.metric, flat.unit, 0, flat.name, flat.module, flat.self};
        struct cost cost = {pfl_tree_next_node(&pprof->tree), .value = row.self};
        TRY(column_of(pprof, row.metric, row.unit, &cost.column));
        TRY(add_location(pprof, (struct place){row.name, row.module}));
        TRY(VEC_EXTEND(&path, (size_t)row.depth + 1, 0));
        path.at[row.depth] = cost.node;
        TRY(pfl_tree_append(&pprof->tree, row.depth ? path.at[row.depth - 1] : PFL_ROOT_NODE, pprof->locations));
        if (row.self > 0)
            TRY(VEC_PUSH(&pprof->costs, cost));
    }
    return NULL;
}

static pfl_error *add_source(struct pfl_exporting *exporting)
{
    struct pprof *pprof = exporting->shared;
    int64_t duration = pfl_filter_has_window(&exporting->opened->filter) ? 0 : exporting->source->duration;
    pprof->lacks_duration |= !duration || __builtin_add_overflow(pprof->duration, duration, &pprof->duration);
    pfl_table_bits fills = exporting->source->fills;
    if (pfl_tables_have(fills, TABLE_samples) && !pfl_tables_have(fills, TABLE_call_paths))
        return add_samples(exporting);
    struct pfl_questions questions = {.tables = PFL_TABLE_BITS(&TABLE_call_tree, &TABLE_profile)};
    SCOPED(pfl_combined_free) struct pfl_combined combining = {0};
    SCOPED(pfl_answers_free) struct pfl_answers answers = {0};
    TRY(pfl_study_sources(exporting->trace, exporting->job, &questions, exporting->source->number, 1, false, &combining,
                          &answers));
    return answers.count ? add_computed(pprof, &answers.sources[0]) : NULL;
}

static pfl_error *put_sample(struct pprof *pprof, const struct cost *cost)
{
    struct pfl_buffer *text = &pprof->output->text;
    size_t sample = protobuf_begin(text, SAMPLE), list = protobuf_begin(text, SAMPLE_LOCATIONS);
    for (uint32_t node = cost->node; node != PFL_ROOT_NODE; node = pprof->tree.nodes.at[node].parent)
        protobuf_varint(text, pprof->tree.nodes.at[node].label);
    protobuf_end(text, list);
    list = protobuf_begin(text, SAMPLE_VALUES);
    for (uint32_t column = 0; column < pprof->columns.count; column++)
        protobuf_varint(text, column == cost->column ? (uint64_t)cost->value : 0);
    protobuf_end(text, list);
    if (cost->thread) {
        size_t label = protobuf_begin(text, SAMPLE_LABEL);
        TRY(put_string(pprof, LABEL_KEY, pfl_cstr("thread")));
        protobuf_number(text, LABEL_TEXT, cost->thread);
        protobuf_end(text, label);
    }
    protobuf_end(text, sample);
    return pfl_output_pause(pprof->output);
}

static pfl_error *put_profile(struct pprof *pprof, pfl_trace *trace, const struct pfl_export_options *options)
{
    TRY(pfl_export_each(trace, &pfl_pprof_exporter,
                        (struct pfl_exporting){.options = options, .output = pprof->output, .shared = pprof}));
    if (!pprof->costs.count)
        return pfl_fail(PFL_EMPTY, NULL, "widen the filter, if there is one",
                        "there are no costs to make a profile of");
    if (!pprof->lacks_duration)
        protobuf_number(&pprof->output->text, DURATION, (uint64_t)pprof->duration);
    for (size_t i = 0; i < pprof->costs.count; i++)
        TRY(put_sample(pprof, &pprof->costs.at[i]));
    for (pfl_name code = 0; code <= pprof->strings.count; code++) {
        protobuf_text(&pprof->output->text, STRING, pfl_cstr(pfl_dict_cstr(&pprof->strings, code)));
        TRY(pfl_output_pause(pprof->output));
    }
    return NULL;
}

static pfl_error *write_all(pfl_trace *trace, const struct pfl_export_options *options, struct pfl_output *output)
{
    struct pprof pprof = {.output = output};
    output->sink.gzip = true; // The format asks for it.
    pfl_dict_init(&pprof.strings);
    pfl_error *error = put_profile(&pprof, trace, options);
    pfl_dict_free(&pprof.strings);
    pfl_map_free(&pprof.columns);
    pfl_map_free(&pprof.mappings);
    pfl_map_free(&pprof.functions);
    pfl_tree_free(&pprof.tree);
    free(pprof.costs.at);
    return error;
}

const struct pfl_exporter pfl_pprof_exporter = {
    .name = "pprof",
    .about = "a profile for `go tool pprof`",
    .needs = PFL_LIST(PFL_PROFILED_TABLES),
    .write = add_source,
    .write_all = write_all,
};
