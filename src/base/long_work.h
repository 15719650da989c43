// Loops and sorts over arrays that grow with the input, and so may take longer than a cancel should wait.
#pragma once

#include "base/job.h"
#include "base/vec.h"

/** For a loop whose turns take a microsecond or so. Fails at some of them if the job is cancelled. */
MUST_USE static inline pfl_error *pfl_check_turn(const struct pfl_job *job, size_t turn)
{
    return likely(turn % 4096) ? NULL : pfl_job_check(job);
}

/** A stable merge sort, which has little to do where most items are in order. After a failure the array still holds all
 * of its items, in some order. */
MUST_USE pfl_error *pfl_long_sort(const struct pfl_job *job, void *items, size_t count, size_t size,
                                  int (*order)(const void *, const void *));

#define VEC_LONG_SORT(job, vec, order) pfl_long_sort(job, (vec)->at, (vec)->count, VEC_ITEM_SIZE(vec), order)
