// What each public function does first.
#pragma once

#include "base/c_locale.h"

/** Registers the formats and the subjects, once. */
void pfl_start(void);

#define ENTER_LIBRARY \
    pfl_start();      \
    IN_C_LOCALE
