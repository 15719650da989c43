// Reads a stream into one block of memory for each column, which NumPy and pandas then use as it is.
#include "block.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/** Strings that are remembered, so that rows with the same text share one object. */
enum { RECENT_WORDS = 4096 };

struct column {
    char format;
    size_t width;        /**< Of a value. */
    struct block values; /**< For text, 64-bit offsets into `text`, and one more for the end. */
    struct block nulls;  /**< A byte for each row. Empty while there is no null. */
    struct block text;
};

struct gathering {
    struct column *columns;
    size_t count, rows;
};

static void end_gathering(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->count; i++) {
        free_block(&gathering->columns[i].values);
        free_block(&gathering->columns[i].nulls);
        free_block(&gathering->columns[i].text);
    }
    free(gathering->columns);
}

static bool is_text(const struct column *column)
{
    return column->format == 'u' || column->format == 'z';
}

static pfl_error *add_bits(struct block *block, const uint8_t *bits, size_t first, size_t rows, bool inverted)
{
    char *out = extend_block(block, rows);
    for (size_t i = first; out && i < first + rows; i++)
        out[i - first] = (char)((bits[i / 8] >> i % 8 & 1) ^ inverted);
    return out ? NULL : pfl_no_memory();
}

static pfl_error *add_text(struct column *column, const struct ArrowArray *array, size_t first, size_t rows)
{
    const int32_t *offsets = (const int32_t *)array->buffers[1] + first;
    int64_t *ends = (int64_t *)extend_block(&column->values, rows * sizeof *ends);
    if (!ends)
        return pfl_no_memory();
    for (size_t i = 0; i < rows; i++)
        ends[i] = (int64_t)column->text.size + offsets[i + 1] - offsets[0];
    size_t size = (size_t)(offsets[rows] - offsets[0]);
    return size ? append_to_block(&column->text, (const char *)array->buffers[2] + offsets[0], size) : NULL;
}

static pfl_error *add_rows(struct column *column, const struct ArrowArray *array, size_t first, size_t rows,
                           size_t before)
{
    bool has_nulls = array->null_count && array->buffers[0];
    if ((has_nulls || column->nulls.size) &&
        !extend_block(&column->nulls, before + (has_nulls ? 0 : rows) - column->nulls.size))
        return pfl_no_memory();
    if (has_nulls)
        TRY(add_bits(&column->nulls, array->buffers[0], first, rows, true));
    if (is_text(column))
        return add_text(column, array, first, rows);
    if (column->format == 'b')
        return add_bits(&column->values, array->buffers[1], first, rows, false);
    return append_to_block(&column->values, (const char *)array->buffers[1] + first * column->width,
                           rows * column->width);
}

static size_t width_of(const struct ArrowSchema *field)
{
    static const char formats[] = "bcCsSiIflLguzd";
    static const uint8_t widths[] = {1, 1, 1, 2, 2, 4, 4, 4, 8, 8, 8, 8, 8, 16};
    const char *known = strchr(formats, field->format[0]);
    return known && *known && !field->dictionary ? widths[known - formats] : 0;
}

static pfl_error *begin_gathering(struct gathering *gathering, const struct ArrowSchema *schema)
{
    TRY(ALLOCATE(gathering->columns, (size_t)schema->n_children));
    while (gathering->count < (size_t)schema->n_children) {
        const struct ArrowSchema *field = schema->children[gathering->count];
        struct column *column = &gathering->columns[gathering->count++];
        *column = (struct column){field->format[0], width_of(field)};
        if (!column->width)
            return pfl_usage("use to_arrow()", "the column '%s' has Arrow format '%s'", field->name, field->format);
        if (is_text(column) && !extend_block(&column->values, column->width))
            return pfl_no_memory();
    }
    return NULL;
}

static pfl_error *gather(struct stream *stream, struct gathering *gathering)
{
    struct ArrowSchema schema;
    if (stream->rows.get_schema(&stream->rows, &schema) != 0)
        return stream_failure(stream);
    pfl_error *error = begin_gathering(gathering, &schema);
    schema.release(&schema);
    while (!error) {
        struct ArrowArray array;
        if (stream->rows.get_next(&stream->rows, &array) != 0)
            return stream_failure(stream);
        if (!array.release)
            break;
        for (size_t i = 0; !error && array.length && i < gathering->count; i++)
            error = add_rows(&gathering->columns[i], array.children[i],
                             (size_t)(array.offset + array.children[i]->offset), (size_t)array.length, gathering->rows);
        gathering->rows += (size_t)array.length;
        array.release(&array);
    }
    return error;
}

/** For each column: its values, its nulls or None, and its text or None. */
PyObject *core_gather(PyObject *module, PyObject *arguments)
{
    struct stream *stream;
    if (!PyArg_ParseTuple(arguments, "O&", to_unread_stream, &stream))
        return NULL;
    SCOPED(end_gathering) struct gathering gathering = {0};
    pfl_error *error = INTERRUPTIBLE(gather(stream, &gathering));
    if (error)
        return raise_error(error);
    OWNED columns = PyList_New(0);
    for (size_t i = 0; columns && i < gathering.count; i++) {
        struct column *column = &gathering.columns[i];
        OWNED values = take_block(module, &column->values);
        OWNED nulls = !values ? NULL : column->nulls.size ? take_block(module, &column->nulls) : Py_NewRef(Py_None);
        OWNED text = !nulls ? NULL : is_text(column) ? take_block(module, &column->text) : Py_NewRef(Py_None);
        OWNED parts = text ? PyTuple_Pack(3, values, nulls, text) : NULL;
        if (!parts || PyList_Append(columns, parts) != 0)
            return NULL;
    }
    return TAKE(columns);
}

static PyObject *list_words(const Py_buffer *offsets, const Py_buffer *nulls, const Py_buffer *text, bool binary)
{
    const int64_t *ends = offsets->buf;
    Py_ssize_t rows = offsets->len / (Py_ssize_t)sizeof *ends - 1;
    Py_ssize_t recent[RECENT_WORDS] = {0}; // Rows, plus one.
    OWNED words = PyList_New(rows);
    for (Py_ssize_t row = 0; words && row < rows; row++) {
        const char *at = (const char *)text->buf + ends[row];
        Py_ssize_t size = ends[row + 1] - ends[row];
        Py_ssize_t *seen = &recent[XXH3_64bits(at, (size_t)size) % RECENT_WORDS];
        PyObject *word;
        if (nulls->len && ((const char *)nulls->buf)[row]) {
            word = Py_NewRef(Py_None);
        } else if (*seen && ends[*seen] - ends[*seen - 1] == size &&
                   memcmp((const char *)text->buf + ends[*seen - 1], at, (size_t)size) == 0) {
            word = Py_NewRef(PyList_GetItem(words, *seen - 1));
        } else {
            word = binary ? PyBytes_FromStringAndSize(at, size) : PyUnicode_FromStringAndSize(at, size);
            *seen = row + 1;
        }
        if (!word || PyList_SetItem(words, row, word) != 0)
            return NULL;
    }
    return TAKE(words);
}

/** A gathered column of text, as a list. */
PyObject *core_words(PyObject *module, PyObject *arguments)
{
    Py_buffer offsets, nulls, text;
    int binary;
    if (!PyArg_ParseTuple(arguments, "y*z*y*p", &offsets, &nulls, &text, &binary))
        return NULL;
    PyObject *words = list_words(&offsets, &nulls, &text, binary);
    PyBuffer_Release(&offsets);
    PyBuffer_Release(&nulls);
    PyBuffer_Release(&text);
    return words;
}
