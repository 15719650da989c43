// Runs a user's SQL, and streams the rows of its last statement.
#pragma once

#include "engine/trace.h"

MUST_USE pfl_error *pfl_run_query(pfl_trace *trace, const char *sql, const struct pfl_query_options *options,
                                  struct ArrowArrayStream *out);
