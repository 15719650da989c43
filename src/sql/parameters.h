// The values of $1, $2 and so on, which callers give as text.
#pragma once

#include "sql/duckdb.h"

/** Binds as many as the statement has, and raises `most_used` to that number. */
MUST_USE pfl_error *pfl_bind_parameters(duck_statement statement, const char *const *parameters, size_t count,
                                        size_t *most_used);
