// Reads a stream into one block of memory for each column, which NumPy and pandas then use as it is. Text becomes a
// list of the distinct strings, and a code for each row.
#include "core.h"

#include "base/dict.h"

struct column {
    char format;
    size_t width; /**< Of a value in `values`. */
    struct pfl_buffer values;
    struct pfl_buffer nulls; /**< A byte for each row, from the first null on. */
    struct pfl_dict words;
};

struct gathering {
    struct column *columns;
    size_t count, rows;
};

/** Memory that Python owns, and offers by the buffer protocol. */
struct block {
    PyObject base;
    struct pfl_buffer bytes;
};

static int get_buffer(PyObject *self, Py_buffer *view, int flags)
{
    static uint64_t nothing;
    struct pfl_buffer *bytes = &((struct block *)self)->bytes;
    return PyBuffer_FillInfo(view, self, bytes->at ? bytes->at : (char *)&nothing, (Py_ssize_t)bytes->size, 0, flags);
}

static void destroy_block(PyObject *self)
{
    PyObject *type = (PyObject *)Py_TYPE(self);
    pfl_buffer_free(&((struct block *)self)->bytes);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyType_Slot block_slots[] = {{Py_bf_getbuffer, get_buffer}, {Py_tp_dealloc, destroy_block}, {0}};
PyType_Spec block_spec = {"perfloom._core.Block", sizeof(struct block), 0, Py_TPFLAGS_DEFAULT, block_slots};

static PyObject *take_block(PyObject *type, struct pfl_buffer *bytes)
{
    struct block *block = (struct block *)PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (block) {
        block->bytes = *bytes;
        *bytes = (struct pfl_buffer){0};
    }
    return (PyObject *)block;
}

static void end_gathering(struct gathering *gathering)
{
    for (size_t i = 0; i < gathering->count; i++) {
        pfl_buffer_free(&gathering->columns[i].values);
        pfl_buffer_free(&gathering->columns[i].nulls);
        pfl_dict_free(&gathering->columns[i].words);
    }
    free(gathering->columns);
}

static bool is_text(const struct column *column)
{
    return column->format == 'u' || column->format == 'z';
}

static bool bit_at(const void *bits, size_t index)
{
    return ((const uint8_t *)bits)[index / 8] >> index % 8 & 1;
}

static pfl_error *add_words(struct column *column, const struct ArrowArray *array, size_t first, size_t rows)
{
    if (!pfl_buffer_reserve(&column->values, rows * sizeof(pfl_name)))
        return pfl_no_memory();
    const int32_t *offsets = array->buffers[1];
    const char *text = array->buffers[2] ? array->buffers[2] : "";
    for (size_t i = first; i < first + rows; i++) {
        pfl_name code = 0;
        if (!array->buffers[0] || bit_at(array->buffers[0], i))
            TRY(pfl_intern(&column->words, (struct pfl_str){text + offsets[i], (size_t)(offsets[i + 1] - offsets[i])},
                           &code));
        pfl_put(&column->values, &code, sizeof code);
    }
    return NULL;
}

static pfl_error *add_rows(struct column *column, const struct ArrowArray *array, size_t first, size_t rows,
                           size_t before)
{
    if (is_text(column))
        return add_words(column, array, first, rows);
    if (column->format == 'b')
        for (size_t i = first; i < first + rows; i++)
            pfl_putc(&column->values, (char)bit_at(array->buffers[1], i));
    else
        pfl_put(&column->values, (const char *)array->buffers[1] + first * column->width, rows * column->width);
    if (array->null_count && array->buffers[0]) {
        pfl_put_repeated(&column->nulls, 0, before - column->nulls.size);
        for (size_t i = first; i < first + rows; i++)
            pfl_putc(&column->nulls, (char)!bit_at(array->buffers[0], i));
    } else if (column->nulls.size) {
        pfl_put_repeated(&column->nulls, 0, rows);
    }
    TRY(pfl_buffer_check(&column->values));
    return pfl_buffer_check(&column->nulls);
}

static size_t width_of(const struct ArrowSchema *field)
{
    static const char formats[] = "bcCsSiIfuzlLgd";
    static const uint8_t widths[] = {1, 1, 1, 2, 2, 4, 4, 4, 4, 4, 8, 8, 8, 16};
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
        pfl_dict_init(&column->words);
        if (!column->width)
            return pfl_usage("use to_arrow()", "the column '%s' has Arrow format '%s'", field->name, field->format);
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
        for (size_t i = 0; !error && i < gathering->count; i++)
            error = add_rows(&gathering->columns[i], array.children[i],
                             (size_t)(array.offset + array.children[i]->offset), (size_t)array.length, gathering->rows);
        gathering->rows += (size_t)array.length;
        array.release(&array);
    }
    return error;
}

/** By code. The first is None. */
static PyObject *list_words(const struct column *column)
{
    Py_ssize_t count = (Py_ssize_t)column->words.count + 1;
    OWNED words = PyList_New(count);
    for (Py_ssize_t code = 0; words && code < count; code++) {
        struct pfl_str text = pfl_dict_str(&column->words, (pfl_name)code);
        PyObject *word = !code                   ? Py_NewRef(Py_None)
                         : column->format == 'z' ? PyBytes_FromStringAndSize(text.at, (Py_ssize_t)text.size)
                                                 : PyUnicode_FromStringAndSize(text.at, (Py_ssize_t)text.size);
        if (!word || PyList_SetItem(words, code, word) != 0)
            return NULL;
    }
    return TAKE(words);
}

/** For each column: its values, its nulls or None, and its words or None. */
PyObject *core_gather(PyObject *module, PyObject *arguments)
{
    struct stream *stream;
    if (!PyArg_ParseTuple(arguments, "O&", to_unread_stream, &stream))
        return NULL;
    SCOPED(end_gathering) struct gathering gathering = {0};
    pfl_error *error = INTERRUPTIBLE(stream->handle, NULL, gather(stream, &gathering));
    if (error)
        return raise_error(error);
    OWNED type = PyObject_GetAttrString(module, "Block");
    OWNED columns = type ? PyList_New(0) : NULL;
    for (size_t i = 0; columns && i < gathering.count; i++) {
        struct column *column = &gathering.columns[i];
        OWNED values = take_block(type, &column->values);
        OWNED nulls = !values ? NULL : column->nulls.size ? take_block(type, &column->nulls) : Py_NewRef(Py_None);
        OWNED words = !nulls ? NULL : is_text(column) ? list_words(column) : Py_NewRef(Py_None);
        OWNED parts = words ? PyTuple_Pack(3, values, nulls, words) : NULL;
        if (!parts || PyList_Append(columns, parts) != 0)
            return NULL;
    }
    return TAKE(columns);
}
