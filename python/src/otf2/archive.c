// Writers are numbers and not objects, so none can outlive its archive. The GIL is held throughout, so other code runs
// only in callbacks and while arguments are converted. Hence each method converts first, and checks the state last.
#include "archive.h"

struct slot {
    pfl_otf2_writer *writer;
    pfl_otf2_file file;
    uint64_t count; /**< Once the archive is freed. */
    bool busy;
};

struct archive {
    PyObject base;
    pfl_otf2_archive *handle; /**< NULL once it is closed for good. */
    PyObject *make_error, *pre_flush, *post_flush;
    struct slot *slots;
    size_t slot_count, slot_room, busy_count;
    bool closing;
    uint64_t dropped; /**< Once the archive is freed. */
    /** What a callback raised, until the call that caused it returns. No Python code runs in between. */
    PyObject *raised[3];
};

static PyObject *fail(const struct archive *self, pfl_otf2_status status, const char *cause)
{
    PyObject *error = self->make_error ? PyObject_CallFunction(self->make_error, "iyy", (int)status,
                                                               pfl_otf2_status_text(status), cause)
                                       : PyErr_Format(PyExc_RuntimeError, "the archive is being collected");
    if (error)
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

// `of_archive`: the status is about the archive as a whole, so it may have a cause on record.
static PyObject *conclude(struct archive *self, pfl_otf2_status status, bool of_archive)
{
    if (self->raised[0]) {
        PyObject *type = self->raised[0], *value = self->raised[1], *traceback = self->raised[2];
        memset((void *)self->raised, 0, sizeof self->raised);
        PyErr_Restore(type, value, traceback);
        return NULL;
    }
    if (!status)
        return Py_NewRef(Py_None);
    return fail(self, status, of_archive || status >= PFL_OTF2_WRITE_FAILED ? pfl_otf2_failure(self->handle) : NULL);
}

static bool is_usable(const struct archive *self)
{
    if (!self->handle)
        return fail(self, PFL_OTF2_CLOSED, NULL);
    return !self->closing || fail(self, PFL_OTF2_CLOSED, "the archive is being closed");
}

static bool is_idle(const struct archive *self)
{
    return (!self->closing && !self->busy_count) ||
           fail(self, PFL_OTF2_INVALID, "the archive cannot be closed while a flush callback runs");
}

static bool take_slot(const struct archive *self, PyObject *object, size_t *out)
{
    *out = PyLong_AsSize_t(object);
    if (*out >= self->slot_count)
        PyErr_SetString(PyExc_ValueError, "there is no such writer");
    return *out < self->slot_count;
}

// Gives the writer, and keeps it until leave().
static pfl_otf2_writer *enter(struct archive *self, size_t slot)
{
    if (!is_usable(self))
        return NULL;
    if (self->slots[slot].busy) {
        fail(self, PFL_OTF2_INVALID, "the writer cannot be used while its flush callback runs");
        return NULL;
    }
    self->slots[slot].busy = true;
    self->busy_count++;
    return self->slots[slot].writer;
}

static PyObject *leave(struct archive *self, size_t slot, pfl_otf2_status status)
{
    self->slots[slot].busy = false;
    self->busy_count--;
    return conclude(self, status, false);
}

static void keep_exception(struct archive *self)
{
    PyErr_Fetch(&self->raised[0], &self->raised[1], &self->raised[2]);
}

// Closing goes on to other writers after a callback has raised.
static pfl_otf2_flush ask_to_flush(void *user, pfl_otf2_file file, uint64_t location, void *caller, bool final)
{
    struct archive *self = user;
    if (self->raised[0] || !self->pre_flush)
        return PFL_OTF2_FLUSH_FAILED;
    PyObject *answer = PyObject_CallFunction(self->pre_flush, "iKO", (int)file, (unsigned long long)location,
                                             final ? Py_True : Py_False);
    if (!answer) {
        keep_exception(self);
        return PFL_OTF2_FLUSH_FAILED;
    }
    bool refused = answer == Py_False;
    Py_DECREF(answer);
    return refused ? PFL_OTF2_NO_FLUSH : PFL_OTF2_FLUSH;
}

static uint64_t ask_for_time(void *user, pfl_otf2_file file, uint64_t location)
{
    struct archive *self = user;
    if (self->raised[0] || !self->post_flush)
        return PFL_OTF2_UNDEFINED_64;
    uint64_t time;
    PyObject *answer = PyObject_CallFunction(self->post_flush, "K", (unsigned long long)location);
    bool taken = answer && take_number(answer, PFL_OTF2_TYPE_UINT64, "the result of post_flush", &time);
    Py_XDECREF(answer);
    if (taken && time != PFL_OTF2_UNDEFINED_64)
        return time;
    if (taken)
        PyErr_SetString(PyExc_OverflowError, "the result of post_flush is the undefined time");
    keep_exception(self);
    return PFL_OTF2_UNDEFINED_64;
}

static void release(struct archive *self)
{
    if (!self->handle)
        return;
    for (size_t i = 0; i < self->slot_count; i++)
        self->slots[i].count = pfl_otf2_count(self->slots[i].writer);
    self->dropped = pfl_otf2_dropped(self->handle);
    pfl_otf2_free(self->handle);
    self->handle = NULL;
}

static PyObject *create(PyTypeObject *type, PyObject *arguments, PyObject *keywords)
{
    const char *folder, *name;
    int join;
    PyObject *event_chunk, *definition_chunk, *budget, *make_error, *pre_flush, *post_flush;
    struct pfl_otf2_options options = {sizeof options};
    if (!PyArg_ParseTuple(arguments, "yypOOOOOO", &folder, &name, &join, &event_chunk, &definition_chunk, &budget,
                          &make_error, &pre_flush, &post_flush) ||
        !take_number(event_chunk, PFL_OTF2_TYPE_UINT64, "event_chunk_size", &options.event_chunk_size) ||
        !take_number(definition_chunk, PFL_OTF2_TYPE_UINT64, "definition_chunk_size", &options.definition_chunk_size) ||
        !take_number(budget, PFL_OTF2_TYPE_UINT64, "memory_budget", &options.memory_budget))
        return NULL;
    struct archive *self = (struct archive *)PyType_GenericAlloc(type, 0);
    if (!self)
        return NULL;
    self->make_error = Py_NewRef(make_error);
    self->pre_flush = Py_NewRef(pre_flush);
    self->post_flush = Py_NewRef(post_flush);
    options.join = join;
    options.user = self;
    options.pre_flush = pre_flush == Py_None ? NULL : ask_to_flush;
    options.post_flush = post_flush == Py_None ? NULL : ask_for_time;
    pfl_otf2_status status = pfl_otf2_open(folder, name, &options, &self->handle);
    if (!status)
        return &self->base;
    conclude(self, status, true);
    release(self);
    Py_DECREF(&self->base);
    return NULL;
}

static int traverse(struct archive *self, visitproc visit, void *arg)
{
    Py_VISIT(Py_TYPE(&self->base));
    Py_VISIT(self->make_error);
    Py_VISIT(self->pre_flush);
    Py_VISIT(self->post_flush);
    return 0;
}

static int clear(struct archive *self)
{
    Py_CLEAR(self->make_error);
    Py_CLEAR(self->pre_flush);
    Py_CLEAR(self->post_flush);
    return 0;
}

static void destroy(struct archive *self)
{
    PyObject *type = (PyObject *)Py_TYPE(&self->base);
    PyObject_GC_UnTrack(self);
    if (self->handle) {
        PyObject *pending[3];
        PyErr_Fetch(&pending[0], &pending[1], &pending[2]);
        if (PyErr_WarnEx(PyExc_ResourceWarning, "an OTF2 archive was never closed, so it stays unfinished", 1) < 0)
            PyErr_WriteUnraisable(NULL);
        PyErr_Restore(pending[0], pending[1], pending[2]);
    }
    release(self);
    clear(self);
    PyMem_Free(self->slots);
    PyObject_GC_Del(self);
    Py_DECREF(type);
}

static PyObject *open_writer(struct archive *self, PyObject *arguments)
{
    int file;
    PyObject *number;
    uint64_t location;
    if (!PyArg_ParseTuple(arguments, "iO", &file, &number) ||
        !take_number(number, PFL_OTF2_TYPE_LOCATION, "a location", &location) || !is_usable(self))
        return NULL;
    if (self->slot_count == self->slot_room) {
        struct slot *moved = PyMem_Realloc(self->slots, (self->slot_room * 2 + 8) * sizeof *moved);
        if (!moved)
            return PyErr_NoMemory();
        self->slots = moved;
        self->slot_room = self->slot_room * 2 + 8;
    }
    pfl_otf2_writer *writer = NULL;
    pfl_otf2_status status =
        file == PFL_OTF2_EVENTS               ? pfl_otf2_open_events(self->handle, location, &writer)
        : file == PFL_OTF2_LOCAL_DEFINITIONS  ? pfl_otf2_open_local_definitions(self->handle, location, &writer)
        : file == PFL_OTF2_GLOBAL_DEFINITIONS ? pfl_otf2_open_global_definitions(self->handle, &writer)
                                              : PFL_OTF2_INVALID;
    if (status)
        return conclude(self, status, false);
    self->slots[self->slot_count] = (struct slot){writer, (pfl_otf2_file)file};
    return PyLong_FromSize_t(self->slot_count++);
}

enum { SLOT, RECORD, ATTRIBUTES, TIME, FIELDS };

static PyObject *write_in_manner(struct archive *self, PyObject *const *arguments, Py_ssize_t count, unsigned manner)
{
    size_t slot;
    uint64_t id, time;
    if (count < FIELDS)
        return PyErr_Format(PyExc_TypeError, "write takes a writer, a record, attributes, a time and the fields");
    if (!take_slot(self, arguments[SLOT], &slot) ||
        !take_number(arguments[RECORD], PFL_OTF2_TYPE_UINT8, "record", &id) ||
        !take_number(arguments[TIME], PFL_OTF2_TYPE_UINT64 | manner, "time", &time))
        return NULL;
    struct record record;
    record.manner = manner;
    record.count = 0;
    record.attributes = (struct pfl_otf2_attributes){0};
    pfl_otf2_writer *writer = take_record(self->slots[slot].file, (unsigned)id, arguments[ATTRIBUTES],
                                          arguments + FIELDS, (size_t)(count - FIELDS), &record)
                                  ? enter(self, slot)
                                  : NULL;
    PyObject *result =
        writer ? leave(self, slot,
                       pfl_otf2_write(writer, (unsigned)id, &record.attributes, time, record.count, record.arguments))
               : NULL;
    free_record(&record);
    return result;
}

static PyObject *write_record(struct archive *self, PyObject *const *arguments, Py_ssize_t count)
{
    return write_in_manner(self, arguments, count, 0);
}

// As libotf2's binding writes: it takes the numbers of ctypes, and empties the attributes that it has written.
static PyObject *put_record(struct archive *self, PyObject *const *arguments, Py_ssize_t count)
{
    PyObject *result = write_in_manner(self, arguments, count, AS_IN_CTYPES);
    if (result && PyDict_Check(arguments[ATTRIBUTES]))
        PyDict_Clear(arguments[ATTRIBUTES]);
    return result;
}

static PyObject *write_mapping_table(struct archive *self, PyObject *arguments)
{
    PyObject *number, *from, *to;
    unsigned char type;
    size_t slot, count, local_count = 0;
    if (!PyArg_ParseTuple(arguments, "ObOO", &number, &type, &from, &to) || !take_slot(self, number, &slot))
        return NULL;
    uint64_t *global = take_numbers(to, PFL_OTF2_TYPE_UINT64, "a global id", &count), *local = NULL;
    bool taken =
        global && (from == Py_None || (local = take_numbers(from, PFL_OTF2_TYPE_UINT64, "a local id", &local_count)));
    if (taken && local && local_count != count)
        taken = PyErr_Format(PyExc_ValueError, "there are not as many local ids as global ones");
    pfl_otf2_writer *writer = taken ? enter(self, slot) : NULL;
    PyObject *result =
        writer ? leave(self, slot, pfl_otf2_define_mapping_table(writer, type, count, local, global)) : NULL;
    PyMem_Free(global);
    PyMem_Free(local);
    return result;
}

static PyObject *write_clock_offset(struct archive *self, PyObject *arguments)
{
    PyObject *number, *when, *by;
    double deviation;
    size_t slot;
    uint64_t time, offset;
    if (!PyArg_ParseTuple(arguments, "OOOd", &number, &when, &by, &deviation) || !take_slot(self, number, &slot) ||
        !take_number(when, PFL_OTF2_TYPE_UINT64, "time", &time) ||
        !take_number(by, PFL_OTF2_TYPE_INT64, "offset", &offset))
        return NULL;
    pfl_otf2_writer *writer = enter(self, slot);
    return writer ? leave(self, slot, pfl_otf2_define_clock_offset(writer, time, (int64_t)offset, deviation)) : NULL;
}

static PyObject *close_writer(struct archive *self, PyObject *number)
{
    size_t slot;
    if (!take_slot(self, number, &slot))
        return NULL;
    if (!self->handle)
        return Py_NewRef(Py_None);
    pfl_otf2_writer *writer = enter(self, slot);
    if (!writer)
        return NULL;
    pfl_otf2_status status = pfl_otf2_close_writer(writer);
    return leave(self, slot, status == PFL_OTF2_CLOSED ? PFL_OTF2_OK : status);
}

static PyObject *count_records(struct archive *self, PyObject *number)
{
    size_t slot;
    if (!take_slot(self, number, &slot))
        return NULL;
    return PyLong_FromUnsignedLongLong(self->handle ? pfl_otf2_count(self->slots[slot].writer)
                                                    : self->slots[slot].count);
}

static PyObject *count_dropped(struct archive *self, PyObject *nothing)
{
    return PyLong_FromUnsignedLongLong(self->handle ? pfl_otf2_dropped(self->handle) : self->dropped);
}

static PyObject *check(struct archive *self, PyObject *nothing)
{
    return is_usable(self) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *describe(struct archive *self, PyObject *arguments)
{
    const char *what;
    PyObject *object;
    char *text = PyArg_ParseTuple(arguments, "sO", &what, &object) ? take_text(object, what) : NULL;
    PyObject *result = NULL;
    if (text && is_usable(self))
        result = conclude(self,
                          strcmp(what, "machine") == 0   ? pfl_otf2_set_machine(self->handle, text)
                          : strcmp(what, "creator") == 0 ? pfl_otf2_set_creator(self->handle, text)
                                                         : pfl_otf2_set_description(self->handle, text),
                          false);
    PyMem_Free(text);
    return result;
}

static PyObject *set_property(struct archive *self, PyObject *arguments)
{
    const char *name;
    PyObject *object;
    char *text = PyArg_ParseTuple(arguments, "sO", &name, &object) ? take_text(object, "a property") : NULL;
    PyObject *result =
        text && is_usable(self) ? conclude(self, pfl_otf2_set_property(self->handle, name, text), false) : NULL;
    PyMem_Free(text);
    return result;
}

static PyObject *close_archive(struct archive *self, PyObject *nothing)
{
    if (!self->handle)
        return Py_NewRef(Py_None);
    if (!is_idle(self))
        return NULL;
    self->closing = true;
    pfl_otf2_status status = pfl_otf2_close(self->handle);
    PyObject *result = conclude(self, status, true);
    self->closing = false;
    if (status != PFL_OTF2_INCOMPLETE) // Then it may be closed again.
        release(self);
    return result;
}

static PyObject *abandon(struct archive *self, PyObject *nothing)
{
    if (!is_idle(self))
        return NULL;
    release(self);
    return Py_NewRef(Py_None);
}

#define METHOD(name, function, flags)                              \
    {                                                              \
        name, (PyCFunction)(void (*)(void))(function), flags, NULL \
    }

static PyMethodDef methods[] = {
    METHOD("open", open_writer, METH_VARARGS),
    METHOD("write", write_record, METH_FASTCALL),
    METHOD("put", put_record, METH_FASTCALL),
    METHOD("mapping_table", write_mapping_table, METH_VARARGS),
    METHOD("clock_offset", write_clock_offset, METH_VARARGS),
    METHOD("close_writer", close_writer, METH_O),
    METHOD("count", count_records, METH_O),
    METHOD("dropped", count_dropped, METH_NOARGS),
    METHOD("check", check, METH_NOARGS),
    METHOD("describe", describe, METH_VARARGS),
    METHOD("set_property", set_property, METH_VARARGS),
    METHOD("close", close_archive, METH_NOARGS),
    METHOD("abandon", abandon, METH_NOARGS),
    {0},
};

static PyType_Slot type_slots[] = {
    {Py_tp_new, (void *)create},      {Py_tp_traverse, (void *)traverse}, {Py_tp_clear, (void *)clear},
    {Py_tp_dealloc, (void *)destroy}, {Py_tp_methods, methods},           {0},
};

PyType_Spec archive_spec = {
    .name = "perfloom._otf2.Archive",
    .basicsize = sizeof(struct archive),
    .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE,
    .slots = type_slots,
};
