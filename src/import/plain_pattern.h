// Turns a name that was pasted into --focus, --ignore or --hide into the expression that matches it.
#pragma once

#include "base/buffer.h"
#include "import/name_filter.h"

/** Appends the option that matches `text` as it stands, quoted for a shell. */
void pfl_put_plain_pattern(struct pfl_buffer *out, enum pfl_name_rule rule, const char *text);
