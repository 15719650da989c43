// Keyword arguments as the fields of the library's option structs.
#include "core.h"

#include <math.h>

#include "base/duration.h"

static bool wrong_type(const char *name, const char *wanted, PyObject *given)
{
    PyErr_Clear();
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %R", name, wanted, given);
    return false;
}

static bool out_of_range(const char *name, PyObject *given)
{
    PyErr_Clear();
    PyErr_Format(PyExc_ValueError, "%s is out of range: %R", name, given);
    return false;
}

// A job, a user or a track may be given by its number.
static bool fill_text(PyObject *given, const char *name, const char **out, PyObject *kept)
{
    OWNED text = PyIndex_Check(given) && !PyBool_Check(given) ? PyObject_Str(given) : Py_NewRef(given);
    OWNED bytes = NULL;
    if (!text || !PyUnicode_FSConverter(text, (void *)&bytes))
        return PyErr_ExceptionMatches(PyExc_TypeError) && wrong_type(name, "a string or a path", given);
    *out = PyBytes_AsString(bytes);
    return PyList_Append(kept, bytes) == 0;
}

bool fill_list(PyObject *given, const char *name, const char *const **out, PyObject *kept)
{
    bool single = PyUnicode_Check(given) || PyBytes_Check(given) || PyObject_HasAttrString(given, "__fspath__");
    OWNED items = single ? PyTuple_Pack(1, given) : PySequence_Tuple(given);
    if (!items)
        return PyErr_ExceptionMatches(PyExc_TypeError) && wrong_type(name, "a string, a path or a list of them", given);
    Py_ssize_t count = PyTuple_Size(items);
    OWNED block = PyByteArray_FromStringAndSize(NULL, (count + 1) * (Py_ssize_t)sizeof(char *));
    if (!block || PyList_Append(kept, block) != 0)
        return false;
    const char **list = (const char **)PyByteArray_AsString(block);
    list[count] = NULL;
    for (Py_ssize_t i = 0; i < count; i++)
        if (!fill_text(PyTuple_GetItem(items, i), name, &list[i], kept))
            return false;
    *out = list;
    return true;
}

static bool fill_integer(PyObject *given, const struct field *field, void *out)
{
    OWNED number = PyNumber_Index(given);
    if (!number)
        return wrong_type(field->name, "an integer", given);
    if (field->kind == WIDE) {
        *(uint64_t *)out = PyLong_AsUnsignedLongLong(number);
        return !PyErr_Occurred() || out_of_range(field->name, given);
    }
    long long value = PyLong_AsLongLong(number);
    *(int *)out = (int)value;
    return (!PyErr_Occurred() && value <= INT_MAX && value >= (field->kind == INTEGER ? INT_MIN : 0)) ||
           out_of_range(field->name, given);
}

static bool fill_real(PyObject *given, const char *name, double *out)
{
    *out = PyFloat_AsDouble(given);
    if (PyErr_Occurred())
        return wrong_type(name, "a number", given);
    return isfinite(*out) || out_of_range(name, given);
}

static bool fill_duration(PyObject *given, const char *name, int64_t *out, PyObject *kept)
{
    if (PyUnicode_Check(given)) {
        const char *text;
        if (!fill_text(given, name, &text, kept))
            return false;
        pfl_error *error = pfl_parse_duration(name, text, out);
        return !error || raise_error(error);
    }
    OWNED number = PyObject_HasAttrString(given, "total_seconds") ? PyObject_CallMethod(given, "total_seconds", NULL)
                                                                  : Py_NewRef(given);
    double seconds;
    if (!number || !fill_real(number, name, &seconds))
        return false;
    *out = llrint(seconds * 1e9);
    return (seconds >= 0 && seconds < 1e9) || out_of_range(name, given);
}

static bool fill_field(PyObject *given, const struct field *field, void *out, PyObject *kept)
{
    switch (field->kind) {
    case TEXT:
        return fill_text(given, field->name, out, kept);
    case LIST:
        return fill_list(given, field->name, out, kept);
    case FLAG:
        *(bool *)out = PyObject_IsTrue(given) > 0;
        return !PyErr_Occurred();
    case REAL:
        return fill_real(given, field->name, out);
    case DURATION:
        return fill_duration(given, field->name, out, kept);
    default:
        return fill_integer(given, field, out);
    }
}

bool fill_options(PyObject *given, const struct field *fields, void *out, PyObject *kept)
{
    OWNED items = kept ? PyDict_Items(given) : NULL;
    for (Py_ssize_t i = 0; items && i < PyList_Size(items); i++) {
        const char *name;
        PyObject *value;
        if (!PyArg_ParseTuple(PyList_GetItem(items, i), "sO", &name, &value))
            return false;
        const struct field *field = fields;
        while (field->name && strcmp(field->name, name) != 0)
            field++;
        if (!field->name)
            return PyErr_Format(PyExc_TypeError, "there is no option '%s' here", name);
        if (value != Py_None && !fill_field(value, field, (char *)out + field->offset, kept))
            return false;
    }
    return items != NULL;
}
