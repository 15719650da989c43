// Runtimes compile a function several times, and put the tier into its name. To people it is one function.
#pragma once

#include "base/buffer.h"

/** Appends the name of generated code without its tier. */
void perf_put_without_tier(struct pfl_buffer *out, struct pfl_str name);
