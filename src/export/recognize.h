// Tells the binary exports by their first bytes.
#pragma once

#include "base/text.h"

/** Whether a file that starts with `head` is of this export format. `whole`: the file has no more bytes. */
bool pfl_is_binary_export(const char *format, struct pfl_str head, bool whole);
