// Owns a trace for Python, and keeps what its callbacks hear until Python asks.
#include "core.h"

static const char capsule_name[] = "perfloom.handle";

// After a fork the trace's threads are gone, and its locks may be held for good. It is left alone.
void release_handle(struct handle *handle)
{
    if (atomic_fetch_sub(&handle->references, 1) != 1 || handle->process != getpid())
        return;
    pfl_close(handle->trace);
    pfl_buffer_free(&handle->news);
    free(handle);
}

static void destroy_capsule(PyObject *capsule)
{
    release_handle(PyCapsule_GetPointer(capsule, capsule_name));
}

int to_handle(PyObject *capsule, struct handle **out)
{
    *out = PyCapsule_GetPointer(capsule, capsule_name);
    if (*out && (*out)->process != getpid()) {
        raise_error(pfl_usage("open the inputs again", "the trace was opened before this process was forked"));
        return 0;
    }
    return *out != NULL;
}

int to_open_handle(PyObject *capsule, struct handle **out)
{
    if (!to_handle(capsule, out))
        return 0;
    if (!(*out)->trace)
        raise_error(pfl_usage(NULL, "no trace is open"));
    return (*out)->trace != NULL;
}

PyObject *core_handle(PyObject *module, PyObject *arguments)
{
    struct handle *handle = malloc(sizeof *handle);
    if (!handle)
        return PyErr_NoMemory();
    *handle = (struct handle){.references = 1, .process = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER};
    PyObject *capsule = PyCapsule_New(handle, capsule_name, destroy_capsule);
    if (!capsule)
        free(handle);
    return capsule;
}

void add_news(struct handle *handle, const char *const fields[NEWS_FIELDS])
{
    pthread_mutex_lock(&handle->lock);
    for (size_t i = 0; i < NEWS_FIELDS; i++) {
        pfl_put_str(&handle->news, pfl_cstr(fields[i]));
        pfl_putc(&handle->news, 0);
    }
    pthread_mutex_unlock(&handle->lock);
}

void hear_warning(void *user, bool failed, const char *message, const char *hint)
{
    add_news(user, (const char *[NEWS_FIELDS]){failed ? "failure" : "warning", message, hint});
}

static PyObject *take_news(struct handle *handle)
{
    pthread_mutex_lock(&handle->lock);
    SCOPED(pfl_buffer_free) struct pfl_buffer news = handle->news;
    handle->news = (struct pfl_buffer){0};
    pthread_mutex_unlock(&handle->lock);
    return news.failed ? PyErr_NoMemory() : PyBytes_FromStringAndSize(news.at, (Py_ssize_t)news.size);
}

PyObject *core_news(PyObject *module, PyObject *arguments)
{
    PyObject *capsule;
    if (!PyArg_ParseTuple(arguments, "O", &capsule))
        return NULL;
    struct handle *handle = PyCapsule_GetPointer(capsule, capsule_name);
    return !handle ? NULL : handle->process == getpid() ? take_news(handle) : PyBytes_FromString("");
}

static int tell_news(void *context)
{
    OWNED news = take_news(context);
    release_handle(context);
    OWNED teller = news ? PyImport_ImportModule("perfloom._news") : NULL;
    OWNED result = teller ? PyObject_CallMethod(teller, "tell", "O", news) : NULL;
    return result ? 0 : -1;
}

void tell_news_later(struct handle *handle)
{
    pthread_mutex_lock(&handle->lock);
    bool any = handle->news.size != 0;
    pthread_mutex_unlock(&handle->lock);
    if (!any || !Py_IsInitialized())
        return;
    atomic_fetch_add(&handle->references, 1);
    if (Py_AddPendingCall(tell_news, handle) != 0)
        release_handle(handle);
}

bool fill_open_options(struct handle *handle, PyObject *given, struct pfl_open_options *out, PyObject *kept)
{
    enum { MOST_FIELDS = 128 };
    static const enum kind kinds[] = {
        [PFL_OPTION_FLAG] = FLAG,      [PFL_OPTION_TEXT] = TEXT,    [PFL_OPTION_LIST] = LIST,
        [PFL_OPTION_START] = DURATION, [PFL_OPTION_END] = DURATION, [PFL_OPTION_POSITIVE] = NATURAL,
        [PFL_OPTION_COUNT] = WIDE,     [PFL_OPTION_MHZ] = REAL};
    struct field fields[MOST_FIELDS + 1] = {0};
    for (size_t i = 0, count = 0; pfl_describe_options(i); i++)
        for (const struct pfl_option *option = pfl_describe_options(i)->options; option->keyword && count < MOST_FIELDS;
             option++)
            fields[count++] = (struct field){option->keyword, kinds[option->kind], option->offset};
    *out = (struct pfl_open_options){sizeof *out, .warn = hear_warning, .user = handle};
    return kept && fill_options(given, fields, out, kept);
}

static void hear_found(void *user, const struct pfl_found *source)
{
    const char *kind = source->is_archive ? "archive" : source->has_parts ? "large" : "file";
    for (const char *const *file = source->files; *file; file++)
        add_news(user, (const char *[NEWS_FIELDS]){"found", file == source->files ? kind : "more", *file});
}

/** Opens the handle's trace, or only lists the sources as news. */
PyObject *core_open(PyObject *module, PyObject *arguments)
{
    struct handle *handle;
    PyObject *given_inputs, *given;
    int quiet, lists;
    OWNED kept = PyList_New(0);
    const char *const *inputs;
    struct pfl_open_options options;
    if (!PyArg_ParseTuple(arguments, "O&OOpp", to_handle, &handle, &given_inputs, &given, &quiet, &lists) ||
        !fill_open_options(handle, given, &options, kept) || !fill_list(given_inputs, "an input", &inputs, kept))
        return NULL;
    pfl_trace *trace = NULL;
    options.warn = quiet ? NULL : options.warn;
    pfl_error *error =
        INTERRUPTIBLE(lists ? pfl_list(inputs, &options, hear_found) : pfl_open(inputs, &options, &trace));
    handle->trace = trace;
    return error ? raise_error(error) : Py_NewRef(Py_None);
}

/** Gives a new handle the filtered trace of another. */
PyObject *core_filter(PyObject *module, PyObject *arguments)
{
    static const struct field fields[] = {
        FIELD(pfl_filter_options, track, TEXT),
        FIELD(pfl_filter_options, event, TEXT),
        FIELD(pfl_filter_options, focus, TEXT),
        FIELD(pfl_filter_options, ignore, TEXT),
        FIELD(pfl_filter_options, hide, TEXT),
        {"from_", DURATION, offsetof(struct pfl_filter_options, from_ns)},
        {"to", DURATION, offsetof(struct pfl_filter_options, to_ns)},
        {0},
    };
    struct handle *handle, *wider;
    PyObject *given;
    OWNED kept = PyList_New(0);
    if (!kept || !PyArg_ParseTuple(arguments, "O&O&O", to_handle, &handle, to_open_handle, &wider, &given))
        return NULL;
    struct pfl_filter_options options = {sizeof options, .user = handle};
    if (!fill_options(given, fields, &options, kept))
        return NULL;
    pfl_trace *trace = NULL;
    pfl_error *error = pfl_trace_filter(wider->trace, &options, &trace);
    handle->trace = trace;
    return error ? raise_error(error) : Py_NewRef(Py_None);
}
