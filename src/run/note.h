// Tells the caller of a run what a person would like to know.
#pragma once

#include "base/text.h"

/** Gives `note`, which may be NULL, text that is safe for a terminal. */
__attribute__((format(printf, 3, 0))) static inline void pfl_vnote(void (*note)(void *user, const char *message),
                                                                   void *user, const char *format, va_list arguments)
{
    if (!note)
        return;
    SCOPED_BUFFER(raw);
    SCOPED_BUFFER(text);
    pfl_vputf(&raw, format, arguments);
    pfl_put_printable(&text, pfl_buffer_str(&raw));
    note(user, pfl_buffer_cstr(&text));
}
