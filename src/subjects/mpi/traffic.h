// Fills `message_matrix` and `message_sizes`, which need no matching.
#pragma once

#include "import/transfer_sink.h"
#include "subjects/mpi/regions.h"

/** A zeroed one may be freed. */
struct pfl_traffic {
    const struct pfl_study *study;
    struct pfl_traffic_worker *workers;
};

MUST_USE pfl_error *pfl_traffic_init(struct pfl_traffic *traffic, const struct pfl_study *study);
void pfl_traffic_free(struct pfl_traffic *traffic);

MUST_USE pfl_error *pfl_traffic_take(struct pfl_traffic *traffic, unsigned worker, const struct transfers_row *rows,
                                     size_t count);
/** Adds the rows of the worker's track to `message_matrix`. */
MUST_USE pfl_error *pfl_traffic_commit(struct pfl_traffic *traffic, unsigned worker);
MUST_USE pfl_error *pfl_list_message_sizes(const struct pfl_traffic *traffic);
