// What darshan-parser prints after a module's records: --total, --file and --perf.
#pragma once

#include "subjects/io/export/darshan_text.h"
#include "subjects/io/sums/layer.h"

/** All records of a module folded into one. A zeroed one is empty. */
struct pfl_darshan_totals {
    const struct pfl_schema *schema;
    struct pfl_darshan_total *columns;
    uint64_t id;
    size_t records;
    bool several_files;
};

MUST_USE pfl_error *pfl_darshan_add_totals(struct pfl_darshan_totals *totals, const struct pfl_io_kind *kind,
                                           const struct pfl_batch *batch);
void pfl_darshan_put_totals(struct pfl_buffer *out, const struct pfl_darshan_totals *totals);

// The layer must be concluded.
MUST_USE pfl_error *pfl_darshan_put_files(struct pfl_buffer *out, const struct pfl_io_layer *layer,
                                          struct pfl_pool *pool);
void pfl_darshan_put_performance(struct pfl_buffer *out, const struct pfl_io_layer *layer);
