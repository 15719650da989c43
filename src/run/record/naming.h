// What a recording of perf is called, so that the ranks of a parallel job never write one file.
#pragma once

#include "base/buffer.h"

/** The path for `output`, which may be NULL, a folder, or a name with %r, %h and %% in it. */
MUST_USE pfl_error *record_name_output(const char *output, int64_t rank, struct pfl_buffer *out);
