// Copies the columns of a batch into DuckDB's vectors.
#pragma once

#include "sql/duckdb.h"
#include "table/batch.h"

/** One of the DUCK_ types. */
int pfl_duck_type(enum pfl_type type);

/**
 * The names that one thread has handed over for one column. Rows refer to them by place, so DuckDB hashes each once
 * for a vector of rows. A zeroed one is empty.
 */
struct pfl_name_vector {
    duck_vector cells; /**< The first is null. NULL until there are rows. */
    uint32_t count, source;
    struct pfl_name_place *index; /**< A hash table, by code. */
    bool is_useless;              /**< The column's names hardly repeat. */
};

void pfl_name_vector_free(struct pfl_name_vector *names);

/** Fills `out` with so many rows of a column, or of PFL_SOURCE_COLUMN, from `first` on. */
MUST_USE pfl_error *pfl_fill_vector(const struct pfl_batch *batch, unsigned column, size_t first, size_t rows,
                                    struct pfl_name_vector *names, duck_vector out);
