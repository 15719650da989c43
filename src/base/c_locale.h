// The host program may have a decimal comma, Turkish case rules or multi-byte patterns. None of that may change a
// result, so each way into the library (a public function, a stream's callback, a worker) puts its thread in the "C"
// locale.
#pragma once

#include <locale.h>

#include "base/common.h"

/** Lasts until the end of the scope. */
#define IN_C_LOCALE SCOPED(pfl_restore_locale) __attribute__((unused)) locale_t host_locale = pfl_use_c_locale()

static inline locale_t pfl_use_c_locale(void)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL); // glibc and musl have this one ready, and allocate nothing.
    return plain ? uselocale(plain) : NULL;
}

static inline void pfl_restore_locale(locale_t *host)
{
    if (*host)
        freelocale(uselocale(*host));
}
