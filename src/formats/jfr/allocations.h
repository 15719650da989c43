// An allocation sample weighs all that its thread has allocated since its sample before. So the first sample of a
// thread that is older than the recording carries the thread's whole past, on whichever stack it happens to have.
#pragma once

#include "import/loaded.h"

/** A zeroed one is ready. */
struct jfr_allocations {
    struct pfl_map new_threads;              /**< Has the keys of those that started during the recording. */
    VEC(struct jfr_first_allocation) firsts; /**< By track. */
    int64_t heaviest;                        /**< Of the samples that carry no past. */
};

/** Adds a sample, or holds it back if it may be the first of its thread. `thread` is that thread's key. */
MUST_USE pfl_error *jfr_add_allocation(struct jfr_allocations *allocations, struct pfl_loaded *loaded, uint64_t thread,
                                       struct samples_row row);
/** Ends a chunk: adds the samples that were held back, but for those that are far heavier than all others. */
MUST_USE pfl_error *jfr_settle_allocations(struct jfr_allocations *allocations, struct pfl_loaded *loaded);
void jfr_allocations_free(struct jfr_allocations *allocations);
