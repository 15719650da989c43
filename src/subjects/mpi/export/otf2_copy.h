// What the parts of `export otf2` share.
#pragma once

#include "subjects/exporter.h"
#include "subjects/mpi/export/otf2_cut.h"

struct otf2_copy {
    struct pfl_exporting *exporting;
    pfl_otf2_archive *archive;
    bool is_cut;
    struct otf2_window window;
    struct pfl_buffer definitions; /**< The records of the table, one after another. */
    size_t largest_definition;
    atomic_bool met_large_event; /**< It did not fit a chunk. */
    uint64_t *event_counts;      /**< By track. */
};

/** The error for a status of the writer, or NULL. */
MUST_USE pfl_error *otf2_copy_error(const struct otf2_copy *copy, pfl_otf2_status status);
