// A growing run of bytes. A failed allocation sticks, so a writer checks once, at its end.
#pragma once

#include <stdarg.h>

#include "base/error.h"

struct pfl_buffer {
    char *at;
    size_t size, capacity;
    bool failed;
};

#define SCOPED_BUFFER(name) SCOPED(pfl_buffer_free) struct pfl_buffer name = {0}

void pfl_buffer_free(struct pfl_buffer *buffer);
bool pfl_buffer_grow(struct pfl_buffer *buffer, size_t more);

/** Makes room for `more` bytes at `at + size`. */
static inline bool pfl_buffer_reserve(struct pfl_buffer *buffer, size_t more)
{
    return likely(buffer->capacity - buffer->size > more) || pfl_buffer_grow(buffer, more);
}

static inline void pfl_put(struct pfl_buffer *buffer, const void *bytes, size_t size)
{
    if (size && pfl_buffer_reserve(buffer, size)) {
        memcpy(buffer->at + buffer->size, bytes, size);
        buffer->size += size;
    }
}

static inline void pfl_putc(struct pfl_buffer *buffer, char byte)
{
    if (pfl_buffer_reserve(buffer, 1))
        buffer->at[buffer->size++] = byte;
}

static inline void pfl_puts(struct pfl_buffer *buffer, const char *text)
{
    pfl_put(buffer, text, strlen(text));
}

static inline void pfl_put_str(struct pfl_buffer *buffer, struct pfl_str text)
{
    pfl_put(buffer, text.at, text.size);
}

void pfl_put_repeated(struct pfl_buffer *buffer, char byte, size_t count);
void pfl_putf(struct pfl_buffer *buffer, const char *format, ...) PRINTF(2);
void pfl_vputf(struct pfl_buffer *buffer, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

/** The bytes so far, valid until the next change. */
static inline struct pfl_str pfl_buffer_str(const struct pfl_buffer *buffer)
{
    return (struct pfl_str){buffer->at ? buffer->at : "", buffer->size};
}

/** The same with a NUL after them. */
const char *pfl_buffer_cstr(struct pfl_buffer *buffer);

/** Replaces the contents with formatted text and returns it. */
const char *pfl_buffer_set(struct pfl_buffer *buffer, const char *format, ...) PRINTF(2);

MUST_USE static inline pfl_error *pfl_buffer_check(const struct pfl_buffer *buffer)
{
    return buffer->failed ? pfl_no_memory() : NULL;
}
