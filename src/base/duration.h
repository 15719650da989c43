// Decimals and durations as people type them, read exactly.
#pragma once

#include "base/error.h"

/** Reads digits with an optional point as a count of billionths. Returns what follows the blanks after them, or NULL.
 */
const char *pfl_take_decimal(const char *text, unsigned __int128 *billionths);

/** Reads "1.5s" as nanoseconds. `name` is the option's, for messages. */
MUST_USE pfl_error *pfl_parse_duration(const char *name, const char *text, int64_t *out);
