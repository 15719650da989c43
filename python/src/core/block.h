// Growing memory that Python comes to own, and offers by the buffer protocol.
#pragma once

#include "core.h"

/** A zeroed one is empty. Bytes past `size` are zero. */
struct block {
    char *at;
    size_t size, capacity;
};

void free_block(struct block *block);
/** Lengthens it by zeros, and returns where they start, or NULL. */
char *extend_block(struct block *block, size_t more);
MUST_USE pfl_error *append_to_block(struct block *block, const void *bytes, size_t size);
/** Moves it into an object of the module's type Block. */
PyObject *take_block(PyObject *module, struct block *block);
