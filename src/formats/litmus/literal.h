// Reads the Python dict literal of a params.py. Nothing is ever evaluated.
#pragma once

#include "base/buffer.h"

/** Sets each of its keys in `labels`, as pfl_labels_set() does. An error names the line and the cause. */
MUST_USE pfl_error *litmus_read_literal(const char *path, struct pfl_str text, struct pfl_buffer *labels);
