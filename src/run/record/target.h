// Checks what is to be recorded, since perf says little or nothing of a command or a process that it cannot have.
#pragma once

#include "base/error.h"

/** Fails if the program is a script, or an ELF file, whose interpreter cannot be run. */
MUST_USE pfl_error *record_check_interpreter(const char *name);

/** Fails unless each id is that of a process that lives, and that this user may trace. */
MUST_USE pfl_error *record_check_pids(const char *const *pids);
