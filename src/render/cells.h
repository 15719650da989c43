// Reads the cells of an Arrow stream, whoever made it.
#pragma once

#include "base/bytes.h"
#include "table/schema.h"

struct pfl_field {
    const char *name;
    char format;        /**< Arrow's letter. */
    enum pfl_type type; /**< From our metadata, or else the plainest that fits. */
};

struct pfl_cells {
    struct ArrowArrayStream *stream;
    struct ArrowSchema schema;
    struct pfl_field *fields;
    size_t field_count;
    struct ArrowArray array; /**< The current one. Without a `release` at the end. */
};

enum pfl_cell_kind { PFL_CELL_NULL, PFL_CELL_SIGNED, PFL_CELL_UNSIGNED, PFL_CELL_REAL, PFL_CELL_FLAG, PFL_CELL_TEXT };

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

static ALWAYS_INLINE struct pfl_cell pfl_cell_at(const struct pfl_cells *cells, size_t column, int64_t row)
{
    const struct ArrowArray *array = cells->array.children[column];
    size_t i = (size_t)(cells->array.offset + array->offset + row);
    if (array->buffers[0] && !pfl_bit_at(array->buffers[0], i))
        return (struct pfl_cell){.kind = PFL_CELL_NULL};
    const void *values = array->buffers[1];
#define AS_CELL(letter, type, cell_kind, member)                              \
    case letter:                                                              \
        return (struct pfl_cell)                                              \
        {                                                                     \
            .kind = PFL_CELL_##cell_kind, .member = ((const type *)values)[i] \
        }
    switch (cells->fields[column].format) {
        AS_CELL('l', int64_t, SIGNED, integer);
        AS_CELL('i', int32_t, SIGNED, integer);
        AS_CELL('s', int16_t, SIGNED, integer);
        AS_CELL('L', uint64_t, UNSIGNED, natural);
        AS_CELL('I', uint32_t, UNSIGNED, natural);
        AS_CELL('S', uint16_t, UNSIGNED, natural);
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
