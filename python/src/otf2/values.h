// Turns Python objects into the writer's arguments. Each function gives false or NULL with an exception set, and may
// run Python code. `what` names the argument in the exception.
#pragma once

#include <Python.h>

#include "perfloom/otf2_writer.h"

enum { MOST_FIELDS = 16 };

/** Added to a number's type, it also lets in what ctypes does: an object with a `value`, and -1 for the highest. */
enum { AS_IN_CTYPES = 256 };

/** The arguments of one record, and what they point to. Set `manner`, and zero `count` and `attributes`, before use. */
struct record {
    struct pfl_otf2_attributes attributes;
    unsigned manner; /**< 0, or AS_IN_CTYPES. */
    size_t count;
    struct pfl_otf2_argument arguments[MOST_FIELDS];
};

bool take_number(PyObject *object, unsigned type, const char *what, uint64_t *out);

/** A copy in UTF-8, for PyMem_Free(). */
char *take_text(PyObject *object, const char *what);

/** An array as a list field of that type wants it, for PyMem_Free(). */
void *take_numbers(PyObject *sequence, unsigned type, const char *what, size_t *count);

/** `attributes` may be None. Call free_record() after a failure too. */
bool take_record(pfl_otf2_file file, unsigned id, PyObject *attributes, PyObject *const *fields, size_t count,
                 struct record *out);
void free_record(struct record *record);
