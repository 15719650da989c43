#include "table/batch.h"

enum { NARROW_COLUMNS = 32, FIRST_ROWS = 16, FEWEST_BATCH_ROWS = 64, CACHE_LINE = 64 };

/** The columns of every batch that has no memory yet. Never written. */
static void *const no_columns[PFL_MOST_COLUMNS];

size_t pfl_cell_size(const struct pfl_schema *schema, unsigned column)
{
    static const size_t sizes[] = {
        [PFL_AS_U32] = sizeof(uint32_t),         [PFL_AS_I64] = sizeof(int64_t), [PFL_AS_U64] = sizeof(uint64_t),
        [PFL_AS_F64] = sizeof(double),           [PFL_AS_BOOL] = sizeof(bool),   [PFL_AS_NAME] = sizeof(pfl_name),
        [PFL_AS_SPAN] = sizeof(struct pfl_span),
    };
    return sizes[pfl_types[schema->columns[column].type].storage];
}

struct pfl_batch pfl_batch_of(pfl_table table, uint32_t source, const struct pfl_dict *names)
{
    return (struct pfl_batch){
        .schema = &pfl_schemas[table], .source = source, .names = names, .columns = (void **)no_columns};
}

// A batch starts as one block, the pointers and then the cells: many small sources would pay dearly for a block for
// each column. One that outgrows it gets those, since they can grow in place.
static bool is_one_block(const struct pfl_batch *batch)
{
    return batch->columns[0] == batch->columns + batch->schema->column_count;
}

void pfl_batch_free(struct pfl_batch *batch)
{
    if (batch->columns && batch->columns != no_columns) {
        for (unsigned i = is_one_block(batch) ? 0 : batch->schema->column_count; i--;)
            free(batch->columns[i]);
        free(batch->columns);
    }
    if (batch->heap.at || batch->heap.failed)
        pfl_buffer_free(&batch->heap);
    batch->columns = (void **)no_columns;
    batch->rows = batch->capacity = 0;
}

void pfl_batch_clear(struct pfl_batch *batch)
{
    batch->rows = batch->heap.size = 0;
}

pfl_error *pfl_batch_flush(struct pfl_batch *batch)
{
    if (!batch->drain || !batch->rows)
        return NULL;
    pfl_error *error = batch->drain(batch->consumer, batch);
    pfl_batch_clear(batch);
    return error;
}

static size_t rows_to_drain(const struct pfl_schema *schema)
{
    unsigned count = schema->column_count;
    unsigned rows = count <= NARROW_COLUMNS ? PFL_BATCH_ROWS : PFL_BATCH_ROWS * NARROW_COLUMNS / count;
    return MAX(rows - rows % FEWEST_BATCH_ROWS, FEWEST_BATCH_ROWS);
}

// For a batch with no rows.
static pfl_error *allocate_block(struct pfl_batch *batch, size_t capacity)
{
    unsigned count = batch->schema->column_count;
    // The gap keeps the cells of a row from competing for one set of the cache. No cell is wider than a word.
    size_t stride = capacity * sizeof(uint64_t) + (batch->drain ? CACHE_LINE : 0);
    void **columns = malloc(count * (sizeof *columns + stride));
    if (!columns)
        return pfl_no_memory();
    for (unsigned i = 0; i < count; i++)
        columns[i] = (char *)(columns + count) + i * stride;
    if (batch->columns != no_columns)
        free(batch->columns);
    batch->columns = columns;
    batch->capacity = capacity;
    return NULL;
}

void pfl_batch_trim(struct pfl_batch *batch)
{
    if (!batch->rows || !is_one_block(batch))
        return;
    unsigned count = batch->schema->column_count;
    size_t stride = batch->rows * sizeof(uint64_t);
    void **columns = malloc(count * (sizeof *columns + stride));
    if (!columns)
        return;
    for (unsigned i = 0; i < count; i++)
        columns[i] = memcpy((char *)(columns + count) + i * stride, batch->columns[i],
                            batch->rows * pfl_cell_size(batch->schema, i));
    free(batch->columns);
    batch->columns = columns;
    batch->capacity = batch->rows;
}

static pfl_error *split_block(struct pfl_batch *batch)
{
    unsigned count = batch->schema->column_count;
    void **columns;
    TRY(ALLOCATE(columns, count + 1)); // With the spare pointer, no column can start where is_one_block() looks.
    for (unsigned i = 0; i < count; i++) {
        size_t size = pfl_cell_size(batch->schema, i);
        columns[i] = pfl_allocate(batch->capacity, size);
        if (!columns[i]) {
            while (i--)
                free(columns[i]);
            free(columns);
            return pfl_no_memory();
        }
        memcpy(columns[i], batch->columns[i], batch->rows * size);
    }
    free(batch->columns);
    batch->columns = columns;
    return NULL;
}

pfl_error *pfl_batch_make_room(struct pfl_batch *batch)
{
    TRY(pfl_batch_flush(batch));
    if (batch->columns == no_columns)
        return allocate_block(batch, batch->drain ? FEWEST_BATCH_ROWS : FIRST_ROWS);
    if (batch->drain && batch->capacity < rows_to_drain(batch->schema) && is_one_block(batch))
        return allocate_block(batch,
                              rows_to_drain(batch->schema)); // Only now, as most small logs never fill the first.
    if (batch->rows < batch->capacity)
        return NULL;
    if (is_one_block(batch))
        TRY(split_block(batch));
    for (unsigned i = 0; i < batch->schema->column_count; i++) {
        void *moved = reallocarray(batch->columns[i], batch->capacity * 2, pfl_cell_size(batch->schema, i));
        if (!moved)
            return pfl_no_memory();
        batch->columns[i] = moved;
    }
    batch->capacity *= 2;
    return NULL;
}

struct pfl_span pfl_batch_keep(struct pfl_batch *batch, struct pfl_str text)
{
    batch->heap.failed |= batch->heap.size + text.size >= PFL_NONE;
    if (!text.at || batch->heap.failed)
        return (struct pfl_span){PFL_NONE, 0};
    size_t offset = batch->heap.size;
    pfl_put_str(&batch->heap, text);
    return (struct pfl_span){(uint32_t)offset, (uint32_t)(batch->heap.size - offset)};
}

pfl_error *pfl_batch_copy_row(struct pfl_batch *batch, const struct pfl_batch *from, size_t row)
{
    TRY(pfl_batch_reserve(batch));
    for (unsigned i = 0; i < batch->schema->column_count; i++) {
        size_t size = pfl_cell_size(batch->schema, i);
        void *cell = (char *)batch->columns[i] + batch->rows * size;
        memcpy(cell, (const char *)from->columns[i] + row * size, size);
        if (pfl_types[batch->schema->columns[i].type].storage == PFL_AS_SPAN) {
            struct pfl_span *span = cell;
            *span = pfl_batch_keep(batch, pfl_batch_text(from, *span));
        }
    }
    batch->rows++;
    return pfl_buffer_check(&batch->heap);
}

static bool has_text_column(const struct pfl_schema *schema)
{
    for (unsigned i = 0; i < schema->column_count; i++)
        if (pfl_types[schema->columns[i].type].storage == PFL_AS_SPAN)
            return true;
    return false;
}

pfl_error *pfl_batch_append(struct pfl_batch *batch, const struct pfl_batch *from)
{
    const struct pfl_schema *schema = batch->schema;
    bool has_text = from->rows && has_text_column(from->schema);
    for (size_t row = 0; has_text && row < from->rows; row++)
        TRY(pfl_batch_copy_row(batch, from, row));
    for (size_t done = 0, count; !has_text && done < from->rows; done += count) {
        TRY(pfl_batch_reserve(batch));
        count = MIN(from->rows - done, batch->capacity - batch->rows);
        for (unsigned i = 0; i < schema->column_count; i++) {
            size_t size = pfl_cell_size(schema, i);
            memcpy((char *)batch->columns[i] + batch->rows * size, (char *)from->columns[i] + done * size,
                   count * size);
        }
        batch->rows += count;
    }
    return NULL;
}
