#pragma once

#include "base/buffer.h"

/** Appends a C++ or Rust name as c++filt spells it, keeping a suffix such as `@plt`. Any other is appended as it is. */
void pfl_put_demangled(struct pfl_buffer *out, const char *name);
