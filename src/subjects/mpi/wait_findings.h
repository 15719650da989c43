// Puts into words why a parallel program waits.
#pragma once

#include "subjects/mpi/root_cause.h"

/** How many of the costliest groups are worth a finding. `total` is the time in regions on all tracks. */
unsigned pfl_groups_to_explain(const struct pfl_wait_sums *waits, int64_t total, unsigned most);

/** Adds the finding about the group with this index. */
MUST_USE pfl_error *pfl_explain_waits(struct pfl_study *study, const struct pfl_threads *threads,
                                      const struct pfl_tree *tree, const struct pfl_wait_sums *waits, int64_t total,
                                      unsigned index, struct pfl_root_cause cause);
