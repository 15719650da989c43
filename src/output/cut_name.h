// Cuts the name of a function to a width.
#pragma once

#include "base/buffer.h"

/**
 * Appends `name`, which has no parameters, in at most `width` columns. A name in a class or namespace loses the end
 * of that, and keeps half of the room for its own part. Any other loses its end.
 */
void pfl_put_cut_name(struct pfl_buffer *out, struct pfl_str name, size_t width);
