// The rules for replacing a file, which are the command's.
#include "core.h"

#include <perfloom/output.h>

struct request {
    struct pfl_output_options options;
    const char *path;
};

static bool fill_request(PyObject *arguments, struct request *out, PyObject *kept)
{
    static const struct field fields[] = {FIELD(request, path, TEXT),
                                          FIELD(pfl_output_options, inputs, LIST),
                                          FIELD(pfl_output_options, export_format, TEXT),
                                          {0}};
    *out = (struct request){{sizeof out->options}, ""};
    PyObject *given;
    return PyArg_ParseTuple(arguments, "O", &given) && fill_options(given, fields, out, kept);
}

PyObject *core_check_output(PyObject *module, PyObject *arguments)
{
    struct request request;
    OWNED kept = PyList_New(0);
    if (!fill_request(arguments, &request, kept))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    pfl_error *error = pfl_check_output(request.path, &request.options);
    PyEval_RestoreThread(thread);
    return error ? raise_error(error) : Py_NewRef(Py_None);
}

PyObject *core_mark_output(PyObject *module, PyObject *arguments)
{
    struct request request;
    OWNED kept = PyList_New(0);
    if (!fill_request(arguments, &request, kept))
        return NULL;
    pfl_mark_output(request.path, request.options.inputs);
    return Py_NewRef(Py_None);
}
