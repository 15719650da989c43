#include "run/suite/heap.h"

void *pfl_heap_allocate(struct pfl_heap *heap, size_t count, size_t size)
{
    void *block = VEC_RESERVE(&heap->blocks, heap->blocks.count + 1) ? NULL : pfl_allocate(count, size);
    if (block)
        heap->blocks.at[heap->blocks.count++] = block;
    return block;
}

pfl_error *pfl_heap_copy(struct pfl_heap *heap, struct pfl_str text, const char **out)
{
    char *copy;
    TRY(HEAP_ALLOCATE(heap, copy, text.size + 1));
    *out = text.size ? memcpy(copy, text.at, text.size) : copy;
    return NULL;
}

pfl_error *pfl_heap_format(struct pfl_heap *heap, const char **out, const char *format, ...)
{
    SCOPED_BUFFER(text);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&text, format, arguments);
    va_end(arguments);
    TRY(pfl_buffer_check(&text));
    return pfl_heap_copy(heap, pfl_buffer_str(&text), out);
}

void pfl_heap_free(struct pfl_heap *heap)
{
    for (size_t i = 0; i < heap->blocks.count; i++)
        free(heap->blocks.at[i]);
    free(heap->blocks.at);
    *heap = (struct pfl_heap){0};
}
