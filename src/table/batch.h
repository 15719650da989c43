// Rows of one table from one source, held by column.
//
// For each table, say `slices`, PFL_DECLARE_TABLE defines `TABLE_slices`, the indices of its columns, and:
//   struct slices_row, slices_add(batch, row), slices_get(batch, i)   a row at a time;
//   struct slices_arrays, slices_of(batch)                            typed pointers, for the hot loops.
#pragma once

#include "base/buffer.h"
#include "table/table_bits.h"

/** Small enough that the columns in use stay in the second-level cache. Wide tables get fewer. */
enum { PFL_BATCH_ROWS = 2048 };

struct pfl_span {
    uint32_t offset, size; /**< The offset is PFL_NONE for null. */
};

struct pfl_batch {
    const struct pfl_schema *schema;
    uint32_t source;
    const struct pfl_dict *names;
    size_t rows, capacity;
    void **columns;
    struct pfl_buffer heap;
    /** Takes the rows of a full batch, which is then used again. Without it the batch grows. */
    pfl_error *(*drain)(void *consumer, const struct pfl_batch *batch);
    void *consumer;
};

/** An empty batch, which holds no memory yet. */
struct pfl_batch pfl_batch_of(pfl_table table, uint32_t source, const struct pfl_dict *names);
void pfl_batch_free(struct pfl_batch *batch);
void pfl_batch_clear(struct pfl_batch *batch);
/** Gives back the spare room of a small batch, if that can be done. The rows may move. */
void pfl_batch_trim(struct pfl_batch *batch);
size_t pfl_cell_size(const struct pfl_schema *schema, unsigned column);

/** Hands the rows so far to `drain`, if there is one. */
MUST_USE pfl_error *pfl_batch_flush(struct pfl_batch *batch);
MUST_USE pfl_error *pfl_batch_make_room(struct pfl_batch *batch);

/** Afterwards `rows < capacity`. The columns may have moved. */
MUST_USE static inline pfl_error *pfl_batch_reserve(struct pfl_batch *batch)
{
    return likely(batch->rows < batch->capacity && batch->heap.size < (1 << 20)) ? NULL : pfl_batch_make_room(batch);
}

/** Appends a row of another batch of the same table and source. */
MUST_USE pfl_error *pfl_batch_copy_row(struct pfl_batch *batch, const struct pfl_batch *from, size_t row);
MUST_USE pfl_error *pfl_batch_append(struct pfl_batch *batch, const struct pfl_batch *from);

/** Copies text to the heap. A failure shows in `heap.failed`. */
struct pfl_span pfl_batch_keep(struct pfl_batch *batch, struct pfl_str text);

static inline struct pfl_str pfl_batch_text(const struct pfl_batch *batch, struct pfl_span span)
{
    if (span.offset == PFL_NONE)
        return (struct pfl_str){0};
    return (struct pfl_str){span.size ? batch->heap.at + span.offset : "", span.size};
}

// By column type: what a row holds, what a column holds, and whether the two are the SAME or go through the HEAP.
#define CELL_ID uint32_t, uint32_t, SAME
#define CELL_INT int64_t, int64_t, SAME
#define CELL_COUNT CELL_INT
#define CELL_TIME CELL_INT
#define CELL_DURATION CELL_INT
#define CELL_SIZE CELL_INT
#define CELL_AMOUNT CELL_INT
#define CELL_U64 uint64_t, uint64_t, SAME
#define CELL_KEY CELL_U64
#define CELL_ADDRESS CELL_U64
#define CELL_REAL double, double, SAME
#define CELL_FLAG bool, bool, SAME
#define CELL_NAME pfl_name, pfl_name, SAME
#define CELL_OBJECT CELL_NAME
#define CELL_TEXT struct pfl_str, struct pfl_span, HEAP
#define CELL_JSON CELL_TEXT
#define CELL_BYTES CELL_TEXT

#define CELL_STORE_SAME(value) (value)
#define CELL_STORE_HEAP(value) pfl_batch_keep(batch, value)
#define CELL_LOAD_SAME(value) (value)
#define CELL_LOAD_HEAP(value) pfl_batch_text(batch, value)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and member names.
#define CELL_APPLY(macro, ...) macro(__VA_ARGS__)
#define CELL_MEMBER(column, in_row, in_column, how) in_row column;
#define CELL_POINTER(column, in_row, in_column, how) in_column *restrict column;
#define CELL_STORE(column, in_row, in_column, how) arrays.column[batch->rows] = CELL_STORE_##how(row.column);
#define CELL_LOAD(column, in_row, in_column, how) .column = CELL_LOAD_##how(arrays.column[index]),
// NOLINTEND(bugprone-macro-parentheses)

#define PFL_AS_CELL(macro, column, type, doc) CELL_APPLY(macro, column, CELL_##type)
#define PFL_AS_ARRAY(table, column, ...) .column = batch->columns[table##_##column],

#define PFL_DECLARE_TABLE(table, ...)                                                              \
    PFL_DECLARE_TABLE_NUMBER(table)                                                                \
    PFL_COLUMN_INDICES(table)                                                                      \
    struct table##_row {                                                                           \
        PFL_COLUMNS_##table(PFL_AS_CELL, CELL_MEMBER)                                              \
    };                                                                                             \
    struct table##_arrays {                                                                        \
        PFL_COLUMNS_##table(PFL_AS_CELL, CELL_POINTER)                                             \
    };                                                                                             \
    static inline struct table##_arrays table##_of(const struct pfl_batch *batch)                  \
    {                                                                                              \
        return (struct table##_arrays){PFL_COLUMNS_##table(PFL_AS_ARRAY, table)};                  \
    }                                                                                              \
    MUST_USE static inline pfl_error *table##_add(struct pfl_batch *batch, struct table##_row row) \
    {                                                                                              \
        TRY(pfl_batch_reserve(batch));                                                             \
        struct table##_arrays arrays = table##_of(batch);                                          \
        PFL_COLUMNS_##table(PFL_AS_CELL, CELL_STORE);                                              \
        batch->rows++;                                                                             \
        return pfl_buffer_check(&batch->heap);                                                     \
    }                                                                                              \
    static inline struct table##_row table##_get(const struct pfl_batch *batch, size_t index)      \
    {                                                                                              \
        struct table##_arrays arrays = table##_of(batch);                                          \
        return (struct table##_row){PFL_COLUMNS_##table(PFL_AS_CELL, CELL_LOAD)};                  \
    }

/** All the tables of one source, whole. Those with no NAME column do not depend on the source staying open. */
struct pfl_table_set {
    struct pfl_batch **of; /**< By table. */
};

MUST_USE pfl_error *pfl_table_set_init(struct pfl_table_set *tables, uint32_t source, const struct pfl_dict *names);
/**
 * For keeping very many sets: frees the room of the tables without rows, which is many times that of a small file's
 * rows. Those tables are then shared and must not be changed. The others may move.
 */
MUST_USE pfl_error *pfl_table_set_pack(struct pfl_table_set *tables);
void pfl_table_set_renumber(struct pfl_table_set *tables, uint32_t source);
/** Leaves them empty and ready for use. */
void pfl_table_set_clear(struct pfl_table_set *tables);
/** Accepts a zeroed one, and leaves it so. */
void pfl_table_set_free(struct pfl_table_set *tables);
