// What an MPI or Slurm launcher has told this process about its job.
#pragma once

#include <stdint.h>

struct record_place {
    int64_t rank; /**< -1 outside a job. */
    int64_t size; /**< How many ranks the job has; 0 if that is not told. */
    uint64_t job; /**< The same on all of them, and another in the next job; 0 if that is not told. */
};

struct record_place record_find_place(void);
