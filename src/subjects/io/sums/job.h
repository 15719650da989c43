// The sums of one log. They are complete before any rule or table reads them, and do not change afterwards.
#pragma once

#include "subjects/io/sums/file_stats.h"
#include "subjects/io/sums/osts.h"

struct pfl_io_job {
    const struct pfl_source *source;
    struct io_logs_row header;
    struct pfl_io_layer layers[IO_LAYERS];
    struct pfl_striping striping;
    struct pfl_io_impossible impossible_bins; /**< Of the heatmaps. */

    // Set by pfl_io_job_conclude():
    struct pfl_io_file_stats stats[IO_LAYERS];
    pfl_io_osts osts;
    const struct pfl_io_layer *costliest; /**< The layer with the most time; NULL if none has records. */
    double io_time;                       /**< That time. */
};

/** Starts a zeroed one. Batches then go to its layers and its striping. */
void pfl_io_job_init(struct pfl_io_job *job, const struct pfl_source *source);
/** Follows the last batch. It ranks the `most_files` costliest files of each layer. */
MUST_USE pfl_error *pfl_io_job_conclude(struct pfl_io_job *job, size_t most_files, struct pfl_pool *pool);
void pfl_io_job_free(struct pfl_io_job *job);

static inline const struct pfl_io_file_stats *pfl_io_stats_of(const struct pfl_io_job *job,
                                                              const struct pfl_io_layer *layer)
{
    return &job->stats[layer - job->layers];
}

/** It has no address if the log lists no such mount point. */
struct pfl_str pfl_io_type_of_mount(const struct pfl_io_job *job, pfl_name mount);

/** The base name of the command's first word. */
struct pfl_str pfl_io_program(const struct pfl_io_job *job);
