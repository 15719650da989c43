#include "sql/vectors.h"

#include "base/text.h"
#include "table/nulls.h"

enum { RECENT_NAMES = 1024 };
/** DuckDB uses a dictionary only if it has under half as many cells as the vector has rows. */
enum { MOST_CELLS = 1000, FEWEST_DICTIONARY_ROWS = 128, INDEX_SIZE = 4096 };

/** A free entry is zeroed, and so stands for null too. */
struct pfl_name_place {
    pfl_name code;
    uint32_t place;
};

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

static pfl_error *end_filling(struct filling *filling)
{
    pfl_error *error = pfl_buffer_check(&filling->repaired);
    pfl_buffer_free(&filling->repaired);
    return error;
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

void pfl_name_vector_free(struct pfl_name_vector *names)
{
    pfl_duck.destroy_vector(&names->cells);
    free(names->index);
    *names = (struct pfl_name_vector){0};
}

static pfl_error *begin_names(struct pfl_name_vector *names, uint32_t source)
{
    pfl_name_vector_free(names);
    TRY(ALLOCATE(names->index, INDEX_SIZE));
    duck_type text = pfl_duck.create_logical_type(DUCK_VARCHAR);
    names->cells = pfl_duck.create_vector(text, MOST_CELLS);
    pfl_duck.destroy_logical_type(&text);
    if (!names->cells)
        return pfl_no_memory();
    names->source = source;
    mark_null(&(struct filling){names->cells}, names->count++);
    return NULL;
}

// Goes on while each name lies where it is first looked for.
__attribute__((noinline)) static size_t place_known_names(const struct pfl_name_place *index, const pfl_name *codes,
                                                          size_t row, size_t end, uint32_t *out)
{
#pragma GCC unroll 4
    for (; row < end; row++) {
        const struct pfl_name_place *entry = &index[codes[row] % INDEX_SIZE];
        if (unlikely(entry->code != codes[row]))
            break;
        out[row] = entry->place;
    }
    return row;
}

// Returns how many rows it has placed. Cells are only appended, since DuckDB may still refer to the earlier ones.
static size_t place_names(struct pfl_name_vector *names, struct filling *cells, const struct pfl_dict *dict,
                          const pfl_name *codes, size_t rows, uint32_t *out)
{
    struct pfl_name_place *const index = names->index;
    for (size_t row = 0; row < rows; row++) {
        row = place_known_names(index, codes, row, rows - 1, out);
        pfl_name code = codes[row];
        struct pfl_name_place *entry = &index[code % INDEX_SIZE];
        for (size_t probe = 1; unlikely(entry->code != code); probe++) {
            if (entry->code) {
                entry = &index[((size_t)(entry - index) + probe) % INDEX_SIZE];
                continue;
            }
            if (names->count == MOST_CELLS)
                return row;
            *entry = (struct pfl_name_place){code, names->count++};
            set_text(cells, entry->place, pfl_dict_str(dict, code), pfl_dict_entry(dict, code)->utf8);
        }
        out[row] = entry->place;
    }
    return rows;
}

// With too many names, the vector stays unfilled, and the next one starts afresh.
static pfl_error *fill_by_place(struct pfl_name_vector *names, const struct pfl_batch *batch, const pfl_name *codes,
                                size_t rows, duck_vector out, bool *filled)
{
    bool is_fresh = !names->cells || names->source != batch->source;
    if (is_fresh)
        TRY(begin_names(names, batch->source));
    struct filling cells = {names->cells};
    duck_selection places = pfl_duck.create_selection_vector(rows);
    *filled =
        place_names(names, &cells, batch->names, codes, rows, pfl_duck.selection_vector_get_data_ptr(places)) == rows;
    if (*filled) {
        pfl_duck.make_dictionary(out, names->cells, names->count, places, rows);
    } else {
        pfl_name_vector_free(names);
        names->is_useless = is_fresh;
    }
    pfl_duck.destroy_selection_vector(places);
    return end_filling(&cells);
}

#define MARK_NULLS(type, is_null)                 \
    for (size_t row = 0; row < rows; row++) {     \
        type value = ((const type *)values)[row]; \
        if (unlikely(is_null))                    \
            mark_null(filling, row);              \
    }

static void fill_column(struct filling *filling, const struct pfl_batch *batch, unsigned column, size_t first,
                        size_t rows)
{
    const void *cells = batch->columns[column];
    void *values = pfl_duck.vector_get_data(filling->vector);
    enum pfl_type type = batch->schema->columns[column].type;
    switch (pfl_types[type].storage) {
    case PFL_AS_U32:
        if (pfl_copy_ids(values, (const uint32_t *)cells + first, rows))
            MARK_NULLS(uint32_t, value == PFL_NONE)
        break;
    case PFL_AS_I64:
        if (pfl_copy_integers(values, (const int64_t *)cells + first, rows))
            MARK_NULLS(int64_t, value == PFL_NULL_I64)
        break;
    case PFL_AS_U64:
        memcpy(values, (const uint64_t *)cells + first, rows * sizeof(uint64_t));
        MARK_NULLS(uint64_t, value == PFL_NULL_U64 && type != PFL_TYPE_KEY)
        break;
    case PFL_AS_F64:
        memcpy(values, (const double *)cells + first, rows * sizeof(double));
        MARK_NULLS(double, isnan(value))
        break;
    case PFL_AS_BOOL:
        memcpy(values, (const bool *)cells + first, rows);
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

pfl_error *pfl_fill_vector(const struct pfl_batch *batch, unsigned column, size_t first, size_t rows,
                           struct pfl_name_vector *names, duck_vector out)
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
    bool filled = false;
    if (pfl_types[batch->schema->columns[column].type].storage == PFL_AS_NAME && pfl_duck.make_dictionary &&
        rows >= FEWEST_DICTIONARY_ROWS && !names->is_useless)
        TRY(fill_by_place(names, batch, (const pfl_name *)batch->columns[column] + first, rows, out, &filled));
    if (!filled)
        fill_column(&filling, batch, column, first, rows);
    return end_filling(&filling);
}
