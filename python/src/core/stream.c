// Begins scans and queries, and hands their rows to other libraries by Arrow's PyCapsule protocol.
#include "core.h"

#include <errno.h>

#include "api/stocked.h"

static const char capsule_name[] = "perfloom.stream", arrow_name[] = "arrow_array_stream";

static void release_stream(struct stream *stream)
{
    if (atomic_fetch_sub(&stream->references, 1) != 1 || stream->handle->process != getpid())
        return;
    if (stream->rows.release)
        stream->rows.release(&stream->rows);
    tell_news_later(stream->handle);
    release_handle(stream->handle);
    free(stream);
}

static void destroy_capsule(PyObject *capsule)
{
    release_stream(PyCapsule_GetPointer(capsule, capsule_name));
}

static PyObject *wrap(struct handle *handle, pfl_error *error, struct ArrowArrayStream *rows)
{
    if (error)
        return raise_error(error);
    struct stream *stream = malloc(sizeof *stream);
    if (!stream) {
        rows->release(rows);
        return PyErr_NoMemory();
    }
    *stream = (struct stream){.references = 1, .handle = handle, .rows = *rows};
    atomic_fetch_add(&handle->references, 1);
    PyObject *capsule = PyCapsule_New(stream, capsule_name, destroy_capsule);
    if (!capsule)
        release_stream(stream);
    return capsule;
}

PyObject *core_scan(PyObject *module, PyObject *arguments)
{
    static const struct field fields[] = {FIELD(pfl_scan_options, columns, LIST),
                                          FIELD(pfl_scan_options, limited, FLAG),
                                          FIELD(pfl_scan_options, limit, WIDE),
                                          {0}};
    struct handle *handle;
    const char *table;
    PyObject *given;
    OWNED kept = PyList_New(0);
    struct pfl_scan_options options = {sizeof options};
    if (!PyArg_ParseTuple(arguments, "O&sO", to_open_handle, &handle, &table, &given) ||
        !fill_options(given, fields, &options, kept))
        return NULL;
    struct ArrowArrayStream rows;
    return wrap(handle, pfl_scan(handle->trace, table, &options, &rows), &rows);
}

static const char stock_name[] = "perfloom.stock";

static void destroy_stock(PyObject *capsule)
{
    pfl_close_stock(PyCapsule_GetPointer(capsule, stock_name));
}

PyObject *core_stock(PyObject *module, PyObject *arguments)
{
    struct handle *handle;
    PyObject *given;
    const char *const *tables = NULL;
    OWNED kept = PyList_New(0);
    OWNED names = PyList_New(0);
    if (!kept || !names || !PyArg_ParseTuple(arguments, "O&O", to_open_handle, &handle, &given) ||
        (given != Py_None && !fill_list(given, "a table", &tables, kept)))
        return NULL;
    struct pfl_stock *stock;
    pfl_error *error = INTERRUPTIBLE(pfl_stock_tables(handle->trace, tables, &stock));
    if (error)
        return raise_error(error);
    OWNED capsule = PyCapsule_New(stock, stock_name, destroy_stock);
    if (!capsule) {
        pfl_close_stock(stock);
        return NULL;
    }
    unsigned next = 0;
    for (const char *table; (table = pfl_stocked_table(stock, &next));) {
        OWNED name = PyUnicode_FromString(table);
        if (!name || PyList_Append(names, name) != 0)
            return NULL;
    }
    return PyTuple_Pack(2, capsule, names);
}

PyObject *core_scan_stock(PyObject *module, PyObject *arguments)
{
    struct handle *handle;
    PyObject *capsule;
    const char *table;
    if (!PyArg_ParseTuple(arguments, "O&Os", to_open_handle, &handle, &capsule, &table))
        return NULL;
    struct pfl_stock *stock = PyCapsule_GetPointer(capsule, stock_name);
    struct ArrowArrayStream rows;
    return stock ? wrap(handle, pfl_scan_stock(stock, table, &rows), &rows) : NULL;
}

PyObject *core_query(PyObject *module, PyObject *arguments)
{
    static const struct field fields[] = {FIELD(pfl_query_options, parameters, LIST),
                                          FIELD(pfl_query_options, limited, FLAG),
                                          FIELD(pfl_query_options, limit, WIDE),
                                          {0}};
    struct handle *handle;
    const char *sql;
    PyObject *given;
    OWNED kept = PyList_New(0);
    struct pfl_query_options options = {sizeof options};
    if (!PyArg_ParseTuple(arguments, "O&sO", to_open_handle, &handle, &sql, &given) ||
        !fill_options(given, fields, &options, kept))
        return NULL;
    struct ArrowArrayStream rows;
    return wrap(handle, INTERRUPTIBLE(pfl_query(handle->trace, sql, &options, &rows)), &rows);
}

PyObject *core_catalogue(PyObject *module, PyObject *arguments)
{
    struct handle *handle;
    struct ArrowArrayStream rows;
    return PyArg_ParseTuple(arguments, "O&", to_handle, &handle) ? wrap(handle, pfl_tables(&rows), &rows) : NULL;
}

int to_unread_stream(PyObject *capsule, struct stream **out)
{
    *out = PyCapsule_GetPointer(capsule, capsule_name);
    if (*out && ((*out)->handle->process != getpid() || atomic_exchange(&(*out)->taken, true))) {
        raise_error(pfl_usage("ask for the table again", "these rows have been read, or belong to another process"));
        return 0;
    }
    return *out != NULL;
}

pfl_error *stream_failure(struct stream *stream)
{
    const pfl_error *error = pfl_stream_error(&stream->rows);
    return error ? pfl_error_copy(error) : pfl_no_memory();
}

/** The name and Arrow format of each column. A dictionary's format is "". */
PyObject *core_fields(PyObject *module, PyObject *arguments)
{
    struct stream *stream;
    struct ArrowSchema schema;
    if (!PyArg_ParseTuple(arguments, "O&", to_unread_stream, &stream))
        return NULL;
    bool failed = stream->rows.get_schema(&stream->rows, &schema) != 0;
    stream->taken = false;
    if (failed)
        return raise_error(stream_failure(stream));
    PyObject *fields = PyList_New((Py_ssize_t)schema.n_children);
    for (Py_ssize_t i = 0; fields && i < schema.n_children; i++) {
        const struct ArrowSchema *child = schema.children[i];
        PyObject *field = Py_BuildValue("ss", child->name, child->dictionary ? "" : child->format);
        if (!field || PyList_SetItem(fields, i, field) != 0)
            Py_CLEAR(fields);
    }
    schema.release(&schema);
    return fields;
}

/** Raises what another library met while it read the rows. */
PyObject *core_check(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    struct stream *stream =
        PyArg_ParseTuple(arguments, "O", &capsule) ? PyCapsule_GetPointer(capsule, capsule_name) : NULL;
    if (!stream)
        return NULL;
    return pfl_stream_error(&stream->rows) ? raise_error(stream_failure(stream)) : Py_NewRef(Py_None);
}

static int get_schema(struct ArrowArrayStream *self, struct ArrowSchema *out)
{
    struct stream *stream = self->private_data;
    return stream->rows.get_schema(&stream->rows, out);
}

static int raise_later(void *exception)
{
    PyErr_SetObject((PyObject *)Py_TYPE((PyObject *)exception), exception);
    Py_DECREF((PyObject *)exception);
    return -1;
}

// The consumer would not pass a handler's exception on, so that is raised once Python runs again.
static bool a_signal_raised(void)
{
    PyGILState_STATE state = PyGILState_Ensure();
    bool raised = PyErr_CheckSignals() != 0;
    if (raised) {
        OWNED type = NULL;
        OWNED traceback = NULL;
        PyObject *exception;
        PyErr_Fetch(&type, &exception, &traceback);
        PyErr_NormalizeException(&type, &exception, &traceback);
        if (Py_AddPendingCall(raise_later, exception) != 0)
            Py_DECREF(exception);
    }
    PyGILState_Release(state);
    return raised;
}

static int get_next(struct ArrowArrayStream *self, struct ArrowArray *out)
{
    struct stream *stream = self->private_data;
    if (on_main_thread() && Py_IsInitialized() && a_signal_raised())
        return ECANCELED;
    begin_interruptible(NULL);
    int status = stream->rows.get_next(&stream->rows, out);
    end_interruptible();
    if (status || !out->release)
        tell_news_later(stream->handle);
    return status;
}

static const char *get_last_error(struct ArrowArrayStream *self)
{
    struct stream *stream = self->private_data;
    const char *message = stream->rows.get_last_error(&stream->rows);
    return message ? message : "cancelled";
}

static void release_rows(struct ArrowArrayStream *self)
{
    release_stream(self->private_data);
    self->release = NULL;
}

static void destroy_arrow_capsule(PyObject *capsule)
{
    struct ArrowArrayStream *rows = PyCapsule_GetPointer(capsule, arrow_name);
    if (rows->release)
        rows->release(rows);
    free(rows);
}

PyObject *core_arrow(PyObject *module, PyObject *arguments)
{
    struct stream *stream;
    if (!PyArg_ParseTuple(arguments, "O&", to_unread_stream, &stream))
        return NULL;
    struct ArrowArrayStream *rows = malloc(sizeof *rows);
    if (!rows)
        return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(rows, arrow_name, destroy_arrow_capsule);
    if (!capsule) {
        free(rows);
        return NULL;
    }
    atomic_fetch_add(&stream->references, 1);
    *rows = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_rows, stream};
    return capsule;
}
