// Gives an analysis the rows of `transfers` as each call returns. It reads them row by row, so a batch's columns would
// only cost time.
#pragma once

#include "table/schemas/parallel.h"

struct pfl_transfer_sink {
    void *context;
    /** Gets those that one call completed, or one that never completed. Several workers may call it at once. */
    pfl_error *(*take)(void *context, unsigned worker, const struct transfers_row *rows, size_t count);
};
