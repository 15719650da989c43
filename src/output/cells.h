// Reads the cells of an Arrow stream, whoever made it.
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "table/schema.h"

struct pfl_field {
    const char *name;
    char format;        /**< Arrow's letter, or PFL_OTHER_FORMAT. */
    enum pfl_type type; /**< From our metadata, or else the plainest that fits. */
    bool is_number;
    struct pfl_buffer text; /**< Of the last cell, for PFL_OTHER_FORMAT. */
};

/** Stands for any format that our own tables do not have. */
enum { PFL_OTHER_FORMAT = '?' };

struct pfl_cells {
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    struct pfl_field *fields;
    size_t field_count;
    struct ArrowArray array; /**< The current one. Without a `release` at the end. */
};

enum pfl_cell_kind {
    PFL_CELL_NULL,
    PFL_CELL_SIGNED,
    PFL_CELL_UNSIGNED,
    PFL_CELL_REAL,
    PFL_CELL_FLAG,
    PFL_CELL_TEXT,
    PFL_CELL_DECIMAL, /**< A number, whose digits are in `text`. */
};

struct pfl_cell {
    enum pfl_cell_kind kind;
    union {
        int64_t integer;
        uint64_t natural; /**< Also for a flag. */
        double real;
        struct pfl_str text;
    };
};

/** Takes the stream, after a failure too, and fetches its first array. */
MUST_USE pfl_error *pfl_cells_open(struct ArrowArrayStream *stream, struct pfl_cells *out);
MUST_USE pfl_error *pfl_cells_next(struct pfl_cells *cells);
void pfl_cells_close(struct pfl_cells *cells);

static inline bool pfl_bit_at(const void *bits, size_t index)
{
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

/** Whether pfl_any_cell() can read a column. If so, sets the field's `type` and `is_number`. */
bool pfl_describe_any(const struct ArrowSchema *schema, struct pfl_field *field);
/** Dates, times and spans of time become ISO 8601 text, and nested values JSON. Such text is appended to `text`. */
struct pfl_cell pfl_any_cell(const struct ArrowSchema *schema, const struct ArrowArray *array, size_t row,
                             struct pfl_buffer *text);

/** For the formats of our own tables. `i` includes the array's offset. */
static ALWAYS_INLINE struct pfl_cell pfl_plain_cell(char format, const struct ArrowArray *array, size_t i)
{
    if (array->buffers[0] && !pfl_bit_at(array->buffers[0], i))
        return (struct pfl_cell){.kind = PFL_CELL_NULL};
    const void *values = array->buffers[1];
#define AS_CELL(letter, type, cell_kind, member)                              \
    case letter:                                                              \
        return (struct pfl_cell)                                              \
        {                                                                     \
            .kind = PFL_CELL_##cell_kind, .member = ((const type *)values)[i] \
        }
    switch (format) {
        AS_CELL('l', int64_t, SIGNED, integer);
        AS_CELL('i', int32_t, SIGNED, integer);
        AS_CELL('s', int16_t, SIGNED, integer);
        AS_CELL('c', int8_t, SIGNED, integer);
        AS_CELL('L', uint64_t, UNSIGNED, natural);
        AS_CELL('I', uint32_t, UNSIGNED, natural);
        AS_CELL('S', uint16_t, UNSIGNED, natural);
        AS_CELL('C', uint8_t, UNSIGNED, natural);
        AS_CELL('g', double, REAL, real);
    case 'b':
        return (struct pfl_cell){.kind = PFL_CELL_FLAG, .natural = pfl_bit_at(values, i)};
    default: {
        const int32_t *offsets = values;
        const char *text = array->buffers[2] ? (const char *)array->buffers[2] + offsets[i] : "";
        return (struct pfl_cell){.kind = PFL_CELL_TEXT, .text = {text, (size_t)(offsets[i + 1] - offsets[i])}};
    }
    }
#undef AS_CELL
}

static inline bool pfl_is_plain(const struct ArrowSchema *schema)
{
    return strlen(schema->format) == 1 && strchr("liscLISCgbuz", schema->format[0]) && !schema->dictionary;
}

/** Text stays valid until the next cell of its column is read. */
static ALWAYS_INLINE struct pfl_cell pfl_cell_at(const struct pfl_cells *cells, size_t column, int64_t row)
{
    struct pfl_field *field = &cells->fields[column];
    const struct ArrowArray *array = cells->array.children[column];
    if (likely(field->format != PFL_OTHER_FORMAT))
        return pfl_plain_cell(field->format, array, (size_t)(cells->array.offset + array->offset + row));
    field->text.size = 0;
    return pfl_any_cell(cells->schema.children[column], array, (size_t)(cells->array.offset + row), &field->text);
}
