// Finds the date of a run in a field or in a file's name.
#pragma once

#include "base/common.h"

/** The first date in the text, as in 2024-05-31T12:00:00+02:00 or 20240531, in Unix nanoseconds; or PFL_NULL_I64. */
int64_t pfl_find_date(struct pfl_str text);
