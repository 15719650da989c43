// The calls that write to a sink, which is always an open file.
#include "core.h"

#include <errno.h>

#include "api/kept.h"

struct output {
    struct pfl_sink sink;
    int fd;
};

static int write_all(void *user, const void *bytes, size_t count)
{
    for (size_t done = 0; done < count;) {
        ssize_t written = write(((struct output *)user)->fd, (const char *)bytes + done, count - done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += (size_t)MAX(written, 0);
    }
    return 0;
}

static bool fill_output(PyObject *given, struct output *out, PyObject *kept)
{
    static const struct field fields[] = {FIELD(pfl_sink, name, TEXT), FIELD(pfl_sink, format, NATURAL),
                                          FIELD(pfl_sink, gzip, FLAG), FIELD(pfl_sink, text_rows, WIDE),
                                          FIELD(output, fd, INTEGER),  {0}};
    *out = (struct output){{sizeof out->sink, write_all, out}, -1};
    return fill_options(given, fields, out, kept);
}

PyObject *core_write(PyObject *module, PyObject *arguments)
{
    struct stream *stream;
    PyObject *sink;
    struct output output;
    OWNED kept = PyList_New(0);
    if (!PyArg_ParseTuple(arguments, "O&O", to_unread_stream, &stream, &sink) || !fill_output(sink, &output, kept))
        return NULL;
    pfl_error *error = INTERRUPTIBLE(pfl_write(&stream->rows, &output.sink));
    return error ? raise_error(error) : Py_NewRef(Py_None);
}

static const char scans_name[] = "perfloom.scans";

struct scans {
    struct pfl_kept kept;
    pid_t process;
};

// After a fork they are the parent's.
static void destroy_scans(PyObject *capsule)
{
    struct scans *scans = PyCapsule_GetPointer(capsule, scans_name);
    if (scans->process == getpid())
        pfl_kept_free(&scans->kept);
    free(scans);
}

static int to_scans(PyObject *capsule, struct scans **out)
{
    *out = PyCapsule_GetPointer(capsule, scans_name);
    return *out != NULL;
}

PyObject *core_scans(PyObject *module, PyObject *arguments)
{
    struct scans *scans = calloc(1, sizeof *scans);
    if (!scans)
        return PyErr_NoMemory();
    scans->process = getpid();
    PyObject *capsule = PyCapsule_New(scans, scans_name, destroy_scans);
    if (!capsule)
        free(scans);
    return capsule;
}

PyObject *core_report(PyObject *module, PyObject *arguments)
{
#define REPORT(member, kind) FIELD(pfl_report_options, member, kind)
    static const struct field fields[] = {REPORT(callers, TEXT),
                                          REPORT(lines, TEXT),
                                          REPORT(callees, TEXT),
                                          REPORT(by, TEXT),
                                          REPORT(source, TEXT),
                                          REPORT(annotate, TEXT),
                                          REPORT(top, NATURAL),
                                          REPORT(depth, NATURAL),
                                          REPORT(tree, FLAG),
                                          REPORT(min_percent, REAL),
                                          REPORT(gate, TEXT),
                                          {"threshold", REAL, offsetof(struct pfl_report_options, threshold_percent)},
                                          {0}};
    struct handle *handle;
    PyObject *given, *sink;
    struct output output;
    struct scans *scans;
    unsigned outcomes = 0;
    struct pfl_report_options options = {sizeof options, .outcomes = &outcomes};
    OWNED kept = PyList_New(0);
    if (!PyArg_ParseTuple(arguments, "O&OOO&", to_open_handle, &handle, &given, &sink, to_scans, &scans) ||
        !fill_options(given, fields, &options, kept) || !fill_output(sink, &output, kept))
        return NULL;
    pfl_error *error = INTERRUPTIBLE(pfl_report_keeping(handle->trace, &options, &output.sink, &scans->kept));
    return error ? raise_error(error) : PyLong_FromUnsignedLong(outcomes);
}

PyObject *core_compare(PyObject *module, PyObject *arguments)
{
    static const struct field fields[] = {FIELD(pfl_compare_options, gate, TEXT),
                                          {"threshold", REAL, offsetof(struct pfl_compare_options, threshold_percent)},
                                          FIELD(pfl_compare_options, top, NATURAL),
                                          FIELD(pfl_compare_options, per, TEXT),
                                          {0}};
    struct handle *baseline, *candidate;
    PyObject *given, *sink;
    struct output output;
    struct scans *scans;
    unsigned outcomes = 0;
    struct pfl_compare_options options = {sizeof options, .outcomes = &outcomes};
    OWNED kept = PyList_New(0);
    if (!PyArg_ParseTuple(arguments, "O&O&OOO&", to_open_handle, &baseline, to_open_handle, &candidate, &given, &sink,
                          to_scans, &scans) ||
        !fill_options(given, fields, &options, kept) || !fill_output(sink, &output, kept))
        return NULL;
    pfl_error *error =
        INTERRUPTIBLE(pfl_compare_keeping(baseline->trace, candidate->trace, &options, &output.sink, &scans->kept));
    return error ? raise_error(error) : PyLong_FromUnsignedLong(outcomes);
}

PyObject *core_scale(PyObject *module, PyObject *arguments)
{
    static const struct field fields[] = {
        FIELD(pfl_scale_options, weak, FLAG), FIELD(pfl_scale_options, top, NATURAL), {0}};
    struct handle *handle;
    PyObject *given, *sink;
    struct output output;
    struct scans *scans;
    struct pfl_scale_options options = {sizeof options};
    OWNED kept = PyList_New(0);
    if (!PyArg_ParseTuple(arguments, "O&OOO&", to_open_handle, &handle, &given, &sink, to_scans, &scans) ||
        !fill_options(given, fields, &options, kept) || !fill_output(sink, &output, kept))
        return NULL;
    pfl_error *error = INTERRUPTIBLE(pfl_scale_keeping(handle->trace, &options, &output.sink, &scans->kept));
    return error ? raise_error(error) : PyLong_FromUnsignedLong(0);
}

/** Writes to the sink, and says whether the search has ended. */
PyObject *core_bisect(PyObject *module, PyObject *arguments)
{
    struct handle *handle;
    const char *good, *bad;
    PyObject *given, *given_open, *sink;
    OWNED kept = PyList_New(0);
    struct pfl_open_options open;
    struct pfl_bench_options options;
    struct output output;
    if (!PyArg_ParseTuple(arguments, "O&ssOOO", to_handle, &handle, &good, &bad, &given, &given_open, &sink) ||
        !fill_bench_options(handle, given, given_open, kept, &open, &options) || !fill_output(sink, &output, kept))
        return NULL;
    unsigned outcomes = 0;
    pfl_error *error = COUNTING_INTERRUPTS(handle, pfl_bisect(good, bad, &options, &output.sink, &outcomes));
    if (!error && handle->interrupts)
        error = pfl_fail(PFL_CANCELLED, NULL, NULL, "cancelled");
    return error ? raise_error(error) : PyBool_FromLong(!(outcomes & PFL_GOT_NO_VERDICT));
}

PyObject *core_export(PyObject *module, PyObject *arguments)
{
#define EXPORT(member, kind) FIELD(pfl_export_options, member, kind)
    static const struct field fields[] = {EXPORT(folder, TEXT), EXPORT(archive, FLAG), EXPORT(raw, FLAG),
                                          EXPORT(base, FLAG),   EXPORT(total, FLAG),   EXPORT(perf, FLAG),
                                          EXPORT(file, FLAG),   EXPORT(tables, LIST),  {0}};
    struct handle *handle;
    const char *format;
    PyObject *given, *sink;
    struct output output;
    struct pfl_export_options options = {sizeof options};
    OWNED kept = PyList_New(0);
    if (!PyArg_ParseTuple(arguments, "O&sOO", to_open_handle, &handle, &format, &given, &sink) ||
        !fill_options(given, fields, &options, kept) || !fill_output(sink, &output, kept))
        return NULL;
    pfl_error *error = INTERRUPTIBLE(pfl_export(handle->trace, format, &options, &output.sink));
    return error ? raise_error(error) : Py_NewRef(Py_None);
}
