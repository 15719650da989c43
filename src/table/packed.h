// The tables of a source in little memory, for keeping very many. A `struct pfl_table_set` has a batch for every table
// there is, which takes many times the room of a small file's rows.
#pragma once

#include "table/batch.h"

/** A zeroed one is empty. */
struct pfl_packed_tables {
    struct pfl_batch *batches; /**< Only those that had rows. */
    size_t count;
};

/** Takes the rows, and frees `tables`. After a failure both are as they were. */
MUST_USE pfl_error *pfl_pack_tables(struct pfl_table_set *tables, struct pfl_packed_tables *out);
void pfl_packed_tables_free(struct pfl_packed_tables *packed);

/** NULL if the table had no rows. */
struct pfl_batch *pfl_packed_table(const struct pfl_packed_tables *packed, pfl_table table);
/** Shows them as a set, which borrows the rows. `room` has a batch for each table. `packed` must not be empty. */
struct pfl_table_set pfl_view_packed(const struct pfl_packed_tables *packed, struct pfl_batch *room);

/** Gives back the spare room of a small batch, if that can be done. The rows may move. */
void pfl_batch_trim(struct pfl_batch *batch);
