// Memory for objects of any type that are freed all at once.
#pragma once

#include "base/buffer.h"
#include "base/vec.h"

/** A zeroed one is empty. */
struct pfl_heap {
    VEC(void *) blocks;
};

/** Zeroed memory, or NULL. */
void *pfl_heap_allocate(struct pfl_heap *heap, size_t count, size_t size);
MUST_USE pfl_error *pfl_heap_copy(struct pfl_heap *heap, struct pfl_str text, const char **out);
MUST_USE pfl_error *pfl_heap_format(struct pfl_heap *heap, const char **out, const char *format, ...) PRINTF(3);
void pfl_heap_free(struct pfl_heap *heap);

#define HEAP_ALLOCATE(heap, pointer, count) \
    (((pointer) = pfl_heap_allocate(heap, count, sizeof(__typeof__(*(pointer))))) ? NULL : pfl_no_memory())
