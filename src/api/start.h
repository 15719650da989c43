// What each public function does first.
#pragma once

#include <stddef.h>

#include "base/c_locale.h"

struct pfl_subject;

/** NULL after the last. */
const struct pfl_subject *pfl_subject_at(size_t index);

/** Registers the formats and the subjects, once. */
void pfl_start(void);

#define ENTER_LIBRARY \
    pfl_start();      \
    IN_C_LOCALE
