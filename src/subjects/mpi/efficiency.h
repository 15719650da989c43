// Fills `efficiency`: the POP efficiencies of the program's threads.
#pragma once

#include "subjects/mpi/self_times.h"
#include "subjects/mpi/threads.h"
#include "subjects/mpi/waits.h"

/** `waits` is NULL for a profile, which cannot tell them. */
MUST_USE pfl_error *pfl_list_efficiency(const struct pfl_study *study, const struct pfl_threads *threads,
                                        const struct pfl_self_times *times, const struct pfl_wait_sums *waits);
