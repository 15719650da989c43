// Puts into words why a parallel program waits.
#pragma once

#include "subjects/mpi/critical_path.h"
#include "subjects/mpi/root_cause.h"

struct pfl_wait_evidence {
    const struct pfl_operations *operations;
    const struct pfl_threads *threads;
    const struct pfl_wait_sums *waits;
    const pfl_delay_list *delays;
    const pfl_critical_times *critical;
    const pfl_region_means *means;
    int64_t total; /**< The time in regions on all tracks. */
};

/**
 * Adds a finding for each root cause that is worth one, or says that the clocks allow none.
 * `*led_back` gains the waiting whose cause is an MPI call.
 */
MUST_USE pfl_error *pfl_explain_waits(struct pfl_study *study, const struct pfl_wait_evidence *evidence,
                                      int64_t *led_back);
