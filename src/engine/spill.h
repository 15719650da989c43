// Holds the tables of many sources until they are written, in a temporary file once they are more than a few.
#pragma once

#include "base/store.h"
#include "table/arrow.h"

/** Set `tables` in a zeroed one. */
struct pfl_spill {
    pfl_table_bits tables; /**< Those that it keeps. The dictionaries of their batches must outlive it. */
    struct pfl_input file;
    struct pfl_spill_table {
        VEC(struct pfl_extent) runs; /**< Of whole batches, in `file`. */
        struct pfl_buffer latest;    /**< The batches after those. */
    } of[PFL_MOST_TABLES];
};

void pfl_spill_free(struct pfl_spill *spill);

/** Sources come in the order of their numbers. */
MUST_USE pfl_error *pfl_spill_tables(struct pfl_spill *spill, const struct pfl_table_set *tables);
MUST_USE pfl_error *pfl_spill_batch(struct pfl_spill *spill, const struct pfl_batch *batch);

/** As pfl_arrow_stream_of(), with the spilled sources in their places among the others. */
MUST_USE pfl_error *pfl_spill_stream(const struct pfl_spill *spill, const struct pfl_table_set *sources, size_t count,
                                     pfl_table table, struct ArrowArrayStream *out);
/** The same as batches. */
MUST_USE pfl_error *pfl_spill_produce(const struct pfl_spill *spill, const struct pfl_table_set *sources, size_t count,
                                      pfl_table table, struct pfl_producer *out);
