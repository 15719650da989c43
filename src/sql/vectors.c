#include "sql/vectors.h"

#include "base/text.h"

enum { RECENT_NAMES = 1024 };

struct filling {
    duck_vector vector;
    uint64_t *validity; /**< NULL until the first null. */
    struct pfl_buffer repaired;
};

int pfl_duck_type(enum pfl_type type)
{
    static const int by_storage[] = {
        [PFL_AS_U32] = DUCK_UINTEGER, [PFL_AS_I64] = DUCK_BIGINT,   [PFL_AS_U64] = DUCK_UBIGINT,
        [PFL_AS_F64] = DUCK_DOUBLE,   [PFL_AS_BOOL] = DUCK_BOOLEAN, [PFL_AS_NAME] = DUCK_VARCHAR,
        [PFL_AS_SPAN] = DUCK_VARCHAR};
    return by_storage[pfl_types[type].storage];
}

static void mark_null(struct filling *filling, size_t row)
{
    if (!filling->validity) {
        pfl_duck.vector_ensure_validity_writable(filling->vector);
        filling->validity = pfl_duck.vector_get_validity(filling->vector);
    }
    filling->validity[row / 64] &= ~PFL_BIT(row % 64);
}

static void set_text(struct filling *filling, size_t row, struct pfl_str text, bool is_utf8)
{
    if (!text.at) {
        mark_null(filling, row);
        return;
    }
    if (!is_utf8) {
        filling->repaired.size = 0;
        pfl_put_utf8(&filling->repaired, text);
        text = pfl_buffer_str(&filling->repaired);
    }
    pfl_duck.vector_assign_string_element_len(filling->vector, row, text.at, text.size);
}

// A name that the vector already has is not checked and copied again: the rows share its bytes.
static void fill_names(struct filling *filling, const struct pfl_dict *names, const pfl_name *codes, size_t rows)
{
    struct duck_text *cells = pfl_duck.vector_get_data(filling->vector);
    struct {
        pfl_name code;
        uint32_t row;
    } recent[RECENT_NAMES] = {0};
    for (size_t row = 0; row < rows; row++) {
        pfl_name code = codes[row];
        __auto_type seen = &recent[code % RECENT_NAMES];
        if (unlikely(!code)) {
            mark_null(filling, row);
        } else if (likely(seen->code == code)) {
            cells[row] = cells[seen->row];
        } else {
            set_text(filling, row, pfl_dict_str(names, code), pfl_dict_entry(names, code)->utf8);
            seen->code = code;
            seen->row = (uint32_t)row;
        }
    }
}

#define FILL_VALUES(type, is_null)                                         \
    for (size_t row = 0; row < rows; row++) {                              \
        type value = ((const type *)cells)[first + row];                   \
        memcpy((char *)values + row * sizeof value, &value, sizeof value); \
        if (unlikely(is_null))                                             \
            mark_null(filling, row);                                       \
    }

static void fill_column(struct filling *filling, const struct pfl_batch *batch, unsigned column, size_t first,
                        size_t rows)
{
    const void *cells = batch->columns[column];
    void *values = pfl_duck.vector_get_data(filling->vector);
    enum pfl_type type = batch->schema->columns[column].type;
    switch (pfl_types[type].storage) {
    case PFL_AS_U32:
        FILL_VALUES(uint32_t, value == PFL_NONE)
        break;
    case PFL_AS_I64:
        FILL_VALUES(int64_t, value == PFL_NULL_I64)
        break;
    case PFL_AS_U64:
        FILL_VALUES(uint64_t, value == PFL_NULL_U64 && type != PFL_TYPE_KEY)
        break;
    case PFL_AS_F64:
        FILL_VALUES(double, isnan(value))
        break;
    case PFL_AS_BOOL:
        FILL_VALUES(bool, false)
        break;
    case PFL_AS_NAME:
        fill_names(filling, batch->names, (const pfl_name *)cells + first, rows);
        break;
    case PFL_AS_SPAN:
        for (size_t row = 0; row < rows; row++)
            set_text(filling, row, pfl_batch_text(batch, ((const struct pfl_span *)cells)[first + row]),
                     type != PFL_TYPE_TEXT);
    }
}

pfl_error *pfl_fill_vector(const struct pfl_batch *batch, unsigned column, size_t first, size_t rows, duck_vector out)
{
    struct filling filling = {out};
    if (column == PFL_SOURCE_COLUMN) {
        uint32_t *sources = pfl_duck.vector_get_data(out);
        for (size_t row = 0; row < rows; row++)
            sources[row] = batch->source;
        for (size_t row = 0; batch->source == PFL_NONE && row < rows; row++)
            mark_null(&filling, row);
        return NULL;
    }
    fill_column(&filling, batch, column, first, rows);
    pfl_error *error = pfl_buffer_check(&filling.repaired);
    pfl_buffer_free(&filling.repaired);
    return error;
}
