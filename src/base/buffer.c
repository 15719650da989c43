#include "base/buffer.h"

#include <stdio.h>

#include "base/shortage.h"
#include "base/vec.h"

void pfl_buffer_free(struct pfl_buffer *buffer)
{
    free(buffer->at);
    *buffer = (struct pfl_buffer){0};
}

// One byte always stays spare, for pfl_buffer_cstr().
bool pfl_buffer_grow(struct pfl_buffer *buffer, size_t more)
{
    size_t need = MAX(buffer->size + more + 1, 64);
    if (more < SIZE_MAX / 2)
        buffer->at = pfl_grow(buffer->at, &buffer->capacity, need, 1);
    bool grown = buffer->capacity - buffer->size > more;
    buffer->failed |= !grown;
    pfl_short_of_memory |= !grown;
    return grown;
}

void pfl_put_repeated(struct pfl_buffer *buffer, char byte, size_t count)
{
    if (pfl_buffer_reserve(buffer, count)) {
        memset(buffer->at + buffer->size, byte, count);
        buffer->size += count;
    }
}

void pfl_vputf(struct pfl_buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(NULL, 0, format, again);
    va_end(again);
    if (size > 0 && pfl_buffer_reserve(buffer, (size_t)size))
        buffer->size += (size_t)vsnprintf(buffer->at + buffer->size, (size_t)size + 1, format, arguments);
}

void pfl_putf(struct pfl_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(buffer, format, arguments);
    va_end(arguments);
}

const char *pfl_buffer_cstr(struct pfl_buffer *buffer)
{
    if (!buffer->at)
        return "";
    buffer->at[buffer->size] = '\0';
    return buffer->at;
}

const char *pfl_buffer_set(struct pfl_buffer *buffer, const char *format, ...)
{
    buffer->size = 0;
    pfl_buffer_reserve(buffer, 0); // So `at` is a string even if the text is empty.
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(buffer, format, arguments);
    va_end(arguments);
    return pfl_buffer_cstr(buffer);
}
