#include "values.h"

#include <float.h>
#include <math.h>

static bool is_signed(unsigned type)
{
    return type >= PFL_OTF2_TYPE_INT8 && type <= PFL_OTF2_TYPE_INT64;
}

static unsigned bits_of(unsigned type)
{
    if (type >= PFL_OTF2_TYPE_UINT8 && type <= PFL_OTF2_TYPE_INT64)
        return 8U << (type - PFL_OTF2_TYPE_UINT8) % 4;
    return type == PFL_OTF2_TYPE_LOCATION ? 64 : 32;
}

static bool refuse_type(PyObject *object, const char *what, const char *wanted)
{
    PyErr_Format(PyExc_TypeError, "%s must be %s, not %.80R", what, wanted, object);
    return false;
}

bool take_number(PyObject *object, unsigned type, const char *what, uint64_t *out)
{
    bool as_in_ctypes = type & AS_IN_CTYPES;
    type %= AS_IN_CTYPES;
    if (!PyIndex_Check(object)) {
        if (!as_in_ctypes || !PyObject_HasAttrString(object, "value"))
            return refuse_type(object, what, "an integer");
        object = PyObject_GetAttrString(object, "value");
    } else {
        Py_INCREF(object);
    }
    PyObject *number = object ? PyNumber_Index(object) : NULL;
    Py_XDECREF(object);
    if (!number)
        return false;
    uint64_t most = UINT64_MAX >> (64 - bits_of(type) + is_signed(type));
    if (as_in_ctypes && !is_signed(type)) {
        int overflow;
        long long given = PyLong_AsLongLongAndOverflow(number, &overflow);
        if (!overflow && given < 0 && ~(uint64_t)given <= most / 2) {
            Py_DECREF(number);
            *out = (uint64_t)given & most;
            return true;
        }
    }
    long long least = is_signed(type) ? -(long long)most - 1 : 0;
    *out = is_signed(type) ? (uint64_t)PyLong_AsLongLong(number) : PyLong_AsUnsignedLongLong(number);
    Py_DECREF(number);
    if (*out - (uint64_t)least <= most - (uint64_t)least && !(*out == UINT64_MAX && PyErr_Occurred()))
        return true;
    PyErr_Format(PyExc_OverflowError, "%s must be from %lld to %llu", what, least, (unsigned long long)most);
    return false;
}

static bool take_real(PyObject *object, const char *what, struct pfl_otf2_value *out)
{
    double number = PyFloat_AsDouble(object);
    if (number == -1 && PyErr_Occurred())
        return false;
    if (out->type == PFL_OTF2_TYPE_FLOAT && isfinite(number) && fabs(number) > FLT_MAX) {
        PyErr_Format(PyExc_OverflowError, "%s is too large for a FLOAT", what);
        return false;
    }
    *out = out->type == PFL_OTF2_TYPE_FLOAT ? pfl_otf2_float(0, (float)number) : pfl_otf2_double(0, number);
    return true;
}

// A pair is a type and a value. A bare number has the widest type of its kind.
static bool take_value(PyObject *object, const char *what, struct pfl_otf2_value *out)
{
    uint64_t type = PFL_OTF2_TYPE_DOUBLE;
    if (PyTuple_Check(object) && PyTuple_Size(object) == 2) {
        if (!take_number(PyTuple_GetItem(object, 0), PFL_OTF2_TYPE_UINT8, "a value's type", &type))
            return false;
        object = PyTuple_GetItem(object, 1);
    } else if (PyIndex_Check(object)) {
        int overflow;
        long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
        if (PyErr_Occurred())
            return false;
        type = overflow <= 0 && number < 0 ? PFL_OTF2_TYPE_INT64 : PFL_OTF2_TYPE_UINT64;
    } else if (!PyNumber_Check(object)) {
        return refuse_type(object, what, "a number or a Value");
    }
    if (type == PFL_OTF2_TYPE_NONE || type > PFL_OTF2_TYPE_LOCATION_GROUP) {
        PyErr_Format(PyExc_ValueError, "%s has the type %d, which no value can have", what, (int)type);
        return false;
    }
    *out = (struct pfl_otf2_value){.type = (uint8_t)type};
    if (type == PFL_OTF2_TYPE_FLOAT || type == PFL_OTF2_TYPE_DOUBLE)
        return take_real(object, what, out);
    return take_number(object, out->type, what, &out->bits);
}

static void *allocate(size_t count, size_t size)
{
    void *items = PyMem_Calloc(count, size);
    return items ? items : PyErr_NoMemory();
}

char *take_text(PyObject *object, const char *what)
{
    if (!PyUnicode_Check(object)) {
        refuse_type(object, what, "a string");
        return NULL;
    }
    PyObject *bytes = PyUnicode_AsEncodedString(object, "utf-8", "surrogateescape");
    if (!bytes)
        return NULL;
    size_t size = (size_t)PyBytes_Size(bytes);
    char *copy = NULL;
    if (strlen(PyBytes_AsString(bytes)) != size)
        PyErr_Format(PyExc_ValueError, "%s has a NUL, which ends a string in OTF2", what);
    else if ((copy = allocate(size + 1, 1)))
        memcpy(copy, PyBytes_AsString(bytes), size);
    Py_DECREF(bytes);
    return copy;
}

struct item_kind {
    bool (*take)(PyObject *item, const struct item_kind *kind, void *out);
    size_t size;
    unsigned type; /**< Of a number, or of a key. */
    const char *what;
};

static bool take_listed_number(PyObject *item, const struct item_kind *kind, void *out)
{
    uint64_t number;
    if (!take_number(item, kind->type, kind->what, &number))
        return false;
    if (kind->size == sizeof number)
        *(uint64_t *)out = number;
    else
        *(uint32_t *)out = (uint32_t)number;
    return true;
}

static bool take_reading(PyObject *item, const struct item_kind *kind, void *out)
{
    struct pfl_otf2_value *value = out;
    if (!take_value(item, kind->what, value))
        return false;
    if (value->type == PFL_OTF2_TYPE_UINT64 || value->type == PFL_OTF2_TYPE_INT64 ||
        value->type == PFL_OTF2_TYPE_DOUBLE)
        return true;
    PyErr_Format(PyExc_ValueError, "%s must be UINT64, INT64 or DOUBLE", kind->what);
    return false;
}

static bool take_pair(PyObject *item, const struct item_kind *kind, void *out)
{
    struct pfl_otf2_value *value = out;
    uint64_t key;
    if (!PyTuple_Check(item) || PyTuple_Size(item) != 2)
        return refuse_type(item, "an item of a mapping", "a pair");
    if (!take_number(PyTuple_GetItem(item, 0), kind->type, "a key", &key) ||
        !take_value(PyTuple_GetItem(item, 1), kind->what, value))
        return false;
    value->key = (uint32_t)key;
    return true;
}

// It goes over a copy, since converting an item may change the list.
static void *take_list(PyObject *sequence, const struct item_kind *kind, size_t *count)
{
    PyObject *tuple = PySequence_Tuple(sequence);
    if (!tuple)
        return NULL;
    *count = (size_t)PyTuple_Size(tuple);
    char *items = allocate(*count, kind->size);
    for (size_t i = 0; items && i < *count; i++) {
        if (!kind->take(PyTuple_GetItem(tuple, (Py_ssize_t)i), kind, items + i * kind->size)) {
            PyMem_Free(items);
            items = NULL;
        }
    }
    Py_DECREF(tuple);
    return items;
}

void *take_numbers(PyObject *sequence, unsigned type, const char *what, size_t *count)
{
    return take_list(sequence, &(struct item_kind){take_listed_number, bits_of(type % AS_IN_CTYPES) / 8, type, what},
                     count);
}

static void *take_mapping(PyObject *mapping, unsigned key_type, const char *what, size_t *count)
{
    if (!PyDict_Check(mapping) && !PyObject_HasAttrString(mapping, "items")) {
        refuse_type(mapping, what, "a mapping");
        return NULL;
    }
    PyObject *pairs = PyMapping_Items(mapping);
    if (!pairs)
        return NULL;
    void *values =
        take_list(pairs, &(struct item_kind){take_pair, sizeof(struct pfl_otf2_value), key_type, what}, count);
    Py_DECREF(pairs);
    return values;
}

// Of the lists of values, an event has readings and a definition has properties.
static bool take_field(pfl_otf2_file file, const struct pfl_otf2_field *field, unsigned manner, PyObject *object,
                       struct pfl_otf2_argument *out)
{
    if (field->shape == PFL_OTF2_NUMBER && !field->is_list)
        return take_number(object, field->type | manner, field->name, &out->value.bits);
    if (field->shape == PFL_OTF2_VALUE && !field->is_list)
        return take_value(object, field->name, &out->value);
    size_t count = 0;
    if (field->shape == PFL_OTF2_TEXT)
        out->at = take_text(object, field->name);
    else if (field->shape == PFL_OTF2_NUMBER)
        out->at = take_numbers(object, field->type | manner, field->name, &count);
    else if (file == PFL_OTF2_EVENTS)
        out->at = take_list(object, &(struct item_kind){take_reading, sizeof out->value, 0, field->name}, &count);
    else
        out->at = take_mapping(object, PFL_OTF2_TYPE_UINT8, field->name, &count);
    out->value.bits = count;
    return out->at;
}

bool take_record(pfl_otf2_file file, unsigned id, PyObject *attributes, PyObject *const *fields, size_t count,
                 struct record *out)
{
    for (unsigned i = 0; i < count; i++) {
        struct pfl_otf2_field field;
        if (i == MOST_FIELDS || !pfl_otf2_record_field(file, id, i, &field)) {
            PyErr_SetString(PyExc_TypeError, "the record has fewer fields, or is not for this writer");
            return false;
        }
        out->arguments[out->count++] = (struct pfl_otf2_argument){0};
        if (!take_field(file, &field, out->manner, fields[i], &out->arguments[i]))
            return false;
    }
    if (attributes == Py_None)
        return true;
    size_t length = 0;
    out->attributes.values = take_mapping(attributes, PFL_OTF2_TYPE_ATTRIBUTE, "attributes", &length);
    out->attributes.count = length < UINT32_MAX ? (uint32_t)length : UINT32_MAX;
    return out->attributes.values;
}

void free_record(struct record *record)
{
    for (size_t i = 0; i < record->count; i++)
        if (record->arguments[i].at)
            PyMem_Free((void *)record->arguments[i].at);
    if (record->attributes.values)
        PyMem_Free((void *)record->attributes.values);
}
