// Tells which recordings of ranks are of one MPI job.
#pragma once

#include "base/job.h"
#include "import/reader.h"

struct pfl_rank_origin {
    int64_t rank;       /**< -1 if the source is not one rank's. */
    int64_t size;       /**< How many ranks its job had; 0 if unknown. */
    int64_t launch;     /**< Stands for the launcher's name of the job; 0 if unknown. */
    int64_t start, end; /**< Unix time. An unknown start is 0, and an unknown end INT64_MAX. */

    // Set by pfl_number_jobs():
    uint32_t job;
    bool is_remnant; /**< Its job lacks a rank that another job has, so its files are what a run has left of it. */
};

/** `tables` has the `metadata` of a source. */
struct pfl_rank_origin pfl_rank_origin_of(const struct pfl_table_set *tables);

/** Numbers the jobs from 0, the oldest first. `ranks` are in the order of their sources. */
MUST_USE pfl_error *pfl_number_jobs(struct pfl_rank_origin *ranks, size_t count, uint32_t *job_count);

/** In place of a job's number. */
#define PFL_NOT_A_RANK PFL_NONE
#define PFL_REMNANT (PFL_NONE - 1)

/** Gives the job of each source, for comparing whole runs, and warns of each remnant. The caller frees `*out`. */
MUST_USE pfl_error *pfl_find_whole_jobs(const struct pfl_table_set *sources, size_t count, const struct pfl_job *work,
                                        uint32_t **out);
