// Reads a stream row by row, for callers that want records. For a few rows, an object for each column costs far more.
#include "block.h"

/** Gives false with an exception set. */
typedef bool take_array(void *context, const struct ArrowSchema *schema, const struct ArrowArray *array);

static void release_schema(struct ArrowSchema *schema)
{
    if (schema->release)
        schema->release(schema);
}

static pfl_error *next_array(struct stream *stream, struct ArrowArray *out)
{
    return stream->rows.get_next(&stream->rows, out) != 0 ? stream_failure(stream) : NULL;
}

// `formats` has the letters of the Arrow formats that `take` can read.
static bool read_stream(PyObject *arguments, const char *formats, take_array *take, void *context)
{
    struct stream *stream;
    SCOPED(release_schema) struct ArrowSchema schema = {0};
    if (!PyArg_ParseTuple(arguments, "O&", to_unread_stream, &stream))
        return false;
    if (stream->rows.get_schema(&stream->rows, &schema) != 0)
        return raise_error(stream_failure(stream));
    for (int64_t i = 0; i < schema.n_children; i++) {
        const struct ArrowSchema *field = schema.children[i];
        if (field->dictionary || !strchr(formats, field->format[0]))
            return raise_error(
                pfl_usage("use to_arrow()", "the column '%s' has Arrow format '%s'", field->name, field->format));
    }
    for (;;) {
        struct ArrowArray array = {0};
        pfl_error *error = INTERRUPTIBLE(next_array(stream, &array));
        if (error)
            return raise_error(error);
        if (!array.release)
            return true;
        bool taken = take(context, &schema, &array);
        array.release(&array);
        if (!taken)
            return false;
    }
}

static bool has_bit(const uint8_t *bits, int64_t index)
{
    return bits[index / 8] >> index % 8 & 1;
}

static PyObject *cell(char format, const struct ArrowArray *column, int64_t row)
{
    const void *values = column->buffers[1];
    row += column->offset;
    if (column->null_count && column->buffers[0] && !has_bit(column->buffers[0], row))
        return Py_NewRef(Py_None);
    switch (format) {
    case 'b':
        return PyBool_FromLong(has_bit(values, row));
    case 'I':
        return PyLong_FromUnsignedLong(((const uint32_t *)values)[row]);
    case 'l':
        return PyLong_FromLongLong(((const int64_t *)values)[row]);
    case 'L':
        return PyLong_FromUnsignedLongLong(((const uint64_t *)values)[row]);
    case 'g':
        return PyFloat_FromDouble(((const double *)values)[row]);
    default: {
        const int32_t *ends = (const int32_t *)values + row;
        return PyUnicode_FromStringAndSize((const char *)column->buffers[2] + ends[0], ends[1] - ends[0]);
    }
    }
}

static bool add_tuples(void *list, const struct ArrowSchema *schema, const struct ArrowArray *array)
{
    for (int64_t row = 0; row < array->length; row++) {
        OWNED tuple = PyTuple_New((Py_ssize_t)array->n_children);
        for (Py_ssize_t i = 0; tuple && i < array->n_children; i++) {
            PyObject *value = cell(schema->children[i]->format[0], array->children[i], array->offset + row);
            if (!value || PyTuple_SetItem(tuple, i, value) != 0)
                return false;
        }
        if (!tuple || PyList_Append(list, tuple) != 0)
            return false;
    }
    return true;
}

/** A tuple for each row. */
PyObject *core_rows(PyObject *module, PyObject *arguments)
{
    OWNED rows = PyList_New(0);
    return rows && read_stream(arguments, "bIlLgu", add_tuples, rows) ? TAKE(rows) : NULL;
}

static bool add_numbers(void *block, const struct ArrowSchema *schema, const struct ArrowArray *array)
{
    enum { ROWS_IN_CACHE = 32 };
    size_t rows = (size_t)array->length, width = (size_t)array->n_children;
    uint64_t *out = (uint64_t *)extend_block(block, rows * width * sizeof *out);
    if (!out)
        return PyErr_NoMemory();
    for (size_t first = 0; first < rows; first += ROWS_IN_CACHE) {
        for (size_t i = 0; i < width; i++) {
            const struct ArrowArray *column = array->children[i];
            const uint64_t *values = (const uint64_t *)column->buffers[1] + array->offset + column->offset;
            for (size_t row = first; row < MIN(first + ROWS_IN_CACHE, rows); row++)
                out[row * width + i] = values[row];
        }
    }
    return true;
}

/** Columns of 8-byte numbers in one block, row after row. A null has the value that was stored. */
PyObject *core_matrix(PyObject *module, PyObject *arguments)
{
    SCOPED(free_block) struct block block = {0};
    return read_stream(arguments, "lLg", add_numbers, &block) ? take_block(module, &block) : NULL;
}
