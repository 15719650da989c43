#include "engine/spill.h"

enum { RUN_SIZE = 128 << 10 };

/** A stored batch starts with this. Its columns and its heap follow, each padded to whole words. */
struct label {
    uint64_t source, rows, heap_size;
    const struct pfl_dict *names;
};

static size_t padded(size_t size)
{
    return (size + sizeof(uint64_t) - 1) / sizeof(uint64_t) * sizeof(uint64_t);
}

static void put_padded(struct pfl_buffer *out, const void *bytes, size_t size)
{
    pfl_put(out, bytes, size);
    pfl_put(out, &(uint64_t){0}, padded(size) - size);
}

void pfl_spill_free(struct pfl_spill *spill)
{
    pfl_input_close(&spill->file);
    for (pfl_table table = 0; table < pfl_table_count; table++) {
        free(spill->of[table].runs.at);
        pfl_buffer_free(&spill->of[table].latest);
    }
}

pfl_error *pfl_spill_batch(struct pfl_spill *spill, const struct pfl_batch *batch)
{
    if (!batch->rows)
        return NULL;
    struct pfl_spill_table *kept = &spill->of[batch->schema->table];
    put_padded(&kept->latest, &(struct label){batch->source, batch->rows, batch->heap.size, batch->names},
               sizeof(struct label));
    for (unsigned i = 0; i < batch->schema->column_count; i++)
        put_padded(&kept->latest, batch->columns[i], batch->rows * pfl_cell_size(batch->schema, i));
    put_padded(&kept->latest, batch->heap.at, batch->heap.size);
    TRY(pfl_buffer_check(&kept->latest));
    if (kept->latest.size < RUN_SIZE)
        return NULL;
    if (!spill->file.owns_fd)
        TRY(pfl_input_create_temporary("a temporary file", &spill->file));
    TRY(VEC_PUSH(&kept->runs, (struct pfl_extent){spill->file.size, kept->latest.size}));
    TRY(pfl_input_append(&spill->file, kept->latest.at, kept->latest.size));
    kept->latest.size = 0;
    return NULL;
}

pfl_error *pfl_spill_tables(struct pfl_spill *spill, const struct pfl_table_set *tables)
{
    for (pfl_table table = 0; !pfl_tables_are_none(spill->tables) && table < pfl_table_count; table++)
        if (pfl_tables_have(spill->tables, table))
            TRY(pfl_spill_batch(spill, tables->of[table]));
    return NULL;
}

struct fetching {
    const struct pfl_spill *spill;
    const struct pfl_table_set *others, *others_end;
    size_t runs_read;
    uint8_t *run;
    char *pos, *end;        /**< What is left of the run at hand. */
    struct pfl_batch batch; /**< A view of it. */
    void *columns[PFL_MOST_COLUMNS];
};

static pfl_error *next_run(struct fetching *fetching)
{
    const struct pfl_spill_table *kept = &fetching->spill->of[fetching->batch.schema->table];
    size_t number = fetching->runs_read++;
    free(TAKE(fetching->run));
    fetching->pos = fetching->end = NULL;
    if (number < kept->runs.count) {
        struct pfl_extent run = kept->runs.at[number];
        TRY(pfl_input_load(&fetching->spill->file, run.offset, run.size, "a table", &fetching->run));
        fetching->pos = (char *)fetching->run;
        fetching->end = fetching->pos + run.size;
    } else if (number == kept->runs.count && kept->latest.size) {
        fetching->pos = kept->latest.at;
        fetching->end = fetching->pos + kept->latest.size;
    }
    return NULL;
}

static const struct pfl_batch *view_batch(struct fetching *fetching, struct label label)
{
    struct pfl_batch *batch = &fetching->batch;
    batch->source = (uint32_t)label.source;
    batch->names = label.names;
    batch->rows = batch->capacity = label.rows;
    fetching->pos += sizeof label;
    for (unsigned i = 0; i < batch->schema->column_count; i++) {
        fetching->columns[i] = fetching->pos;
        fetching->pos += padded(label.rows * pfl_cell_size(batch->schema, i));
    }
    batch->heap = (struct pfl_buffer){fetching->pos, label.heap_size};
    fetching->pos += padded(label.heap_size);
    return batch;
}

static pfl_error *next_batch(void *context, const struct pfl_batch **out)
{
    struct fetching *fetching = context;
    if (fetching->pos == fetching->end)
        TRY(next_run(fetching));
    *out = fetching->others < fetching->others_end ? fetching->others->of[fetching->batch.schema->table] : NULL;
    const struct label *label = (const struct label *)fetching->pos;
    if (label && (!*out || label->source < (*out)->source))
        *out = view_batch(fetching, *label);
    else
        fetching->others += *out != NULL;
    return NULL;
}

static void end_fetching(void *context)
{
    free(((struct fetching *)context)->run);
    free(context);
}

pfl_error *pfl_spill_produce(const struct pfl_spill *spill, const struct pfl_table_set *sources, size_t count,
                             pfl_table table, struct pfl_producer *out)
{
    struct fetching *fetching;
    TRY(ALLOCATE(fetching, 1));
    *fetching = (struct fetching){spill, sources, count ? sources + count : sources,
                                  .batch = {.schema = &pfl_schemas[table], .columns = fetching->columns}};
    *out = (struct pfl_producer){fetching, next_batch, end_fetching};
    return NULL;
}

pfl_error *pfl_spill_stream(const struct pfl_spill *spill, const struct pfl_table_set *sources, size_t count,
                            pfl_table table, struct ArrowArrayStream *out)
{
    struct pfl_producer producer;
    TRY(pfl_spill_produce(spill, sources, count, table, &producer));
    struct pfl_selection selection = pfl_select_default(table);
    return pfl_arrow_stream(producer, &selection, UINT64_MAX, out);
}
