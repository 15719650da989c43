// Speaks of the time in MPI calls that have no events to match, as a tracer may leave MPI_Sendrecv or MPI_Wait.
#pragma once

#include "subjects/mpi/self_times.h"
#include "subjects/mpi/threads.h"

#define PFL_HIDDEN_WAITS "unexplained_mpi"

/** Time in such a region may be a wait whose cause the trace lacks, so its rank may be a victim. I/O is work. */
bool pfl_may_be_waiting(const struct pfl_study *study, pfl_name region);

/** `led_back` is the waiting elsewhere that findings have traced to such regions. */
MUST_USE pfl_error *pfl_report_hidden_waits(struct pfl_study *study, const struct pfl_operations *operations,
                                            const struct pfl_threads *threads, const struct pfl_self_times *times,
                                            int64_t led_back);
