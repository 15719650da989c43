#include "export/merge.h"

#include "engine/clocks.h"

/** What rows refer to by number. */
enum numbering { TRACKS, STACKS, FRAMES, BINARIES, NUMBERINGS };

struct pfl_source_merge {
    pfl_trace *trace;
    const struct pfl_job *job;
    pfl_table_list needs;
    struct pfl_clocks clocks;
    struct pfl_source whole;
    const struct pfl_consumer *consumer;

    // Of the source under way:
    pthread_mutex_t lock;
    const struct pfl_request *request;
    int64_t shift;
    uint32_t firsts[NUMBERINGS], ends[NUMBERINGS];
    VEC(pfl_name) codes;
};

static enum numbering numbering_of(const struct pfl_schema *schema, unsigned column)
{
    static const char *const names[NUMBERINGS] = {"track", "stack", "frame", "binary"};
    if (schema->table == TABLE_stacks && column == stacks_parent)
        return STACKS;
    enum numbering numbering = 0;
    while (numbering < NUMBERINGS && strcmp(names[numbering], schema->columns[column].name) != 0)
        numbering++;
    return numbering;
}

static pfl_error *translate_names(struct pfl_source_merge *merge, const struct pfl_dict *from, pfl_name *names,
                                  size_t count)
{
    for (size_t i = 0; i < count; i++) {
        TRY(VEC_EXTEND(&merge->codes, (size_t)names[i] + 1, 0));
        pfl_name *code = &merge->codes.at[names[i]];
        if (!*code)
            TRY(pfl_intern(&merge->whole.names, pfl_dict_str(from, names[i]), code));
        names[i] = *code;
    }
    return NULL;
}

// Appends the rows in the whole's terms. A column that was not asked for may hold anything, and is left so.
static pfl_error *translate(struct pfl_source_merge *merge, const struct pfl_batch *batch, uint64_t columns,
                            struct pfl_batch *out)
{
    size_t first = out->rows;
    TRY(pfl_batch_append(out, batch));
    for (unsigned column = 0; batch->rows && column < out->schema->column_count; column++) {
        enum pfl_type type = columns & PFL_COLUMN_BIT(column) ? out->schema->columns[column].type : PFL_TYPES_END;
        enum numbering numbering = type == PFL_TYPE_ID ? numbering_of(out->schema, column) : NUMBERINGS;
        bool is_name = pfl_types[out->schema->columns[column].type].storage == PFL_AS_NAME;
        if (is_name && type == PFL_TYPES_END)
            memset((pfl_name *)out->columns[column] + first, 0, batch->rows * sizeof(pfl_name));
        else if (is_name)
            TRY(translate_names(merge, batch->names, (pfl_name *)out->columns[column] + first, batch->rows));
        for (size_t row = first; type == PFL_TYPE_TIME && row < out->rows; row++) {
            int64_t *time = (int64_t *)out->columns[column] + row;
            *time += *time == PFL_NULL_I64 ? 0 : merge->shift;
        }
        for (size_t row = first; numbering != NUMBERINGS && row < out->rows; row++) {
            uint32_t *number = (uint32_t *)out->columns[column] + row;
            *number += *number == PFL_NONE ? 0 : merge->firsts[numbering];
            merge->ends[numbering] = MAX(merge->ends[numbering], *number + 1);
        }
    }
    return NULL;
}

static pfl_error *take(void *context, unsigned worker, const struct pfl_batch *batch)
{
    struct pfl_source_merge *merge = context;
    SCOPED(pfl_batch_free) struct pfl_batch rows = pfl_batch_of(batch->schema->table, 0, &merge->whole.names);
    pthread_mutex_lock(&merge->lock);
    pfl_error *error = translate(merge, batch, merge->request->columns[batch->schema->table], &rows);
    error = error ? error : merge->consumer->take(merge->consumer->context, 0, &rows);
    pthread_mutex_unlock(&merge->lock);
    return error;
}

static pfl_error *scan_source(struct pfl_source_merge *merge, struct pfl_opened *opened)
{
    SCOPED(pfl_losses_free) struct pfl_losses losses = {0};
    merge->ends[TRACKS] = merge->firsts[TRACKS] + (uint32_t)opened->source->held.of[TABLE_tracks]->rows;
    TRY(pfl_scan_source(opened, merge->job, merge->request, &(struct pfl_consumer){merge, take}, &losses));
    pfl_losses_warn(&losses, merge->job, opened->source->input.path);
    return NULL;
}

// Tracks of different recorders may go by the same name, so each that has no thread id is told by its file.
static pfl_error *list_source(struct pfl_source_merge *merge, struct pfl_opened *opened)
{
    struct pfl_source *whole = &merge->whole;
    const struct pfl_table_set *held = &opened->source->held;
    struct pfl_batch *tracks = whole->held.of[TABLE_tracks];
    pfl_tables_join(&whole->fills, opened->source->fills);
    TRY(translate(merge, held->of[TABLE_tracks], PFL_ALL_COLUMNS, tracks));
    SCOPED_BUFFER(name);
    for (uint32_t track = merge->firsts[TRACKS]; track < tracks->rows; track++) {
        if (tracks_of(tracks).tid[track] != PFL_NULL_I64)
            continue;
        name.size = 0;
        pfl_put_track(&name, opened->source, track - merge->firsts[TRACKS]);
        TRY(pfl_internf(&whole->names, &tracks_of(tracks).name[track], "%s in %s", pfl_buffer_cstr(&name),
                        pfl_base_name(opened->source->input.path)));
    }
    for (size_t i = 0; i < held->of[TABLE_metrics]->rows; i++) {
        pfl_name metric;
        TRY(pfl_intern(&whole->names, metrics_get(held->of[TABLE_metrics], i).metric, &metric));
        if (!pfl_source_metric(whole, metric).metric.at)
            TRY(pfl_batch_copy_row(whole->held.of[TABLE_metrics], held->of[TABLE_metrics], i));
    }
    return pfl_tables_have(opened->source->fills, TABLE_samples)
               ? pfl_batch_append(whole->held.of[TABLE_metadata], held->of[TABLE_metadata])
               : NULL;
}

static pfl_error *visit_sources(struct pfl_source_merge *merge,
                                pfl_error *(*visit)(struct pfl_source_merge *, struct pfl_opened *),
                                pfl_table_bits *fills)
{
    memset(merge->ends, 0, sizeof merge->ends);
    for (uint32_t number = 0; number < merge->trace->entries.count; number++) {
        struct pfl_opened *opened;
        TRY(pfl_source_acquire(merge->trace, merge->job, number, &opened));
        memcpy(merge->firsts, merge->ends, sizeof merge->ends);
        merge->shift = merge->clocks.of[number].shift;
        merge->codes.count = 0;
        pfl_tables_join(fills, opened->source->fills);
        pfl_error *error = pfl_tables_have_any(opened->source->fills, merge->needs) ? visit(merge, opened) : NULL;
        if (!opened->reader && visit == list_source)
            pfl_losses_warn(&opened->losses, merge->job, opened->source->input.path);
        pfl_source_release(merge->trace, number);
        TRY(error);
    }
    return NULL;
}

pfl_error *pfl_merge_scan(struct pfl_source_merge *merge, const struct pfl_request *request,
                          const struct pfl_consumer *consumer)
{
    merge->request = request;
    merge->consumer = consumer;
    return visit_sources(merge, scan_source, &(pfl_table_bits){0});
}

static pfl_error *export_whole(struct pfl_source_merge *merge, const struct pfl_exporter *exporter,
                               struct pfl_exporting exporting)
{
    pfl_table_bits fills = {0};
    TRY(pfl_align_clocks(merge->trace, merge->job, exporter->needs, &merge->clocks));
    TRY(visit_sources(merge, list_source, &fills));
    if (pfl_tables_are_none(merge->whole.fills))
        return pfl_export_does_not_apply(exporter, fills);
    pfl_clocks_warn(merge->trace, merge->job, &merge->clocks);
    merge->whole.origin_unix_ns = merge->clocks.origin_unix_ns;
    exporting.source = &merge->whole;
    exporting.job = merge->job;
    exporting.merge = merge;
    SCOPED(pfl_losses_free) struct pfl_losses losses = {0};
    TRY(pfl_export_source(exporter, exporting, &losses));
    pfl_losses_warn(&losses, merge->job, merge->whole.input.path);
    return NULL;
}

pfl_error *pfl_export_merged(pfl_trace *trace, const struct pfl_exporter *exporter, struct pfl_exporting exporting)
{
    SCOPED_BUFFER(name);
    struct pfl_source_merge merge = {
        trace, exporting.output->job, exporter->needs, .lock = PTHREAD_MUTEX_INITIALIZER,
        .whole = {&trace->settings, .input.path = pfl_buffer_set(&name, "%zu recordings", trace->entries.count)}};
    pfl_dict_init(&merge.whole.names);
    pfl_error *error = pfl_table_set_init(&merge.whole.held, 0, &merge.whole.names);
    error = error ? error : export_whole(&merge, exporter, exporting);
    pfl_table_set_free(&merge.whole.held);
    pfl_dict_free(&merge.whole.names);
    pfl_clocks_free(&merge.clocks);
    free(merge.codes.at);
    return error;
}
