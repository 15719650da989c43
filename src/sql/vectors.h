// Copies the columns of a batch into DuckDB's vectors.
#pragma once

#include "sql/duckdb.h"
#include "table/batch.h"

/** One of the DUCK_ types. */
int pfl_duck_type(enum pfl_type type);

/** Fills `out` with so many rows of a column, or of PFL_SOURCE_COLUMN, from `first` on. */
MUST_USE pfl_error *pfl_fill_vector(const struct pfl_batch *batch, unsigned column, size_t first, size_t rows,
                                    duck_vector out);
