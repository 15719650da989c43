// Sums the records of one layer by file and by rank. Records are taken in the log's order, so that sums of seconds
// round as darshan-parser's do.
#pragma once

#include "import/reader.h"
#include "subjects/io/sums/files.h"
#include "subjects/io/sums/kinds.h"

/** What one rank did with a file. */
struct pfl_io_part {
    int64_t rank, bytes;
    double time;
};

/** How the ranks divide a file that several opened. */
struct pfl_io_sharing {
    int64_t ranks;
    bool reduced;                      /**< All opened it, and Darshan kept only sums and extremes. */
    double reduced_time, reduced_wait; /**< Of such records: the sum, and the slowest rank's. */
    double fastest_time;               /**< Of such a record; else 0. */
    struct pfl_io_part slowest, busiest;
    double time_squares, byte_squares; /**< Summed over the ranks; 0 if unknown. */
};

struct pfl_io_rank {
    int64_t rank, files;
    struct pfl_io_traffic traffic;
    double time;
};

struct pfl_io_size {
    int64_t size, count;
};

/** Set `kind` and `job_ranks` in a zeroed one. */
struct pfl_io_layer {
    const struct pfl_io_kind *kind;
    int64_t job_ranks;
    const struct pfl_source *source; /**< Without it, files have no names. */
    size_t name_place;
    bool partial;

    double wait_time; /**< PnetCDF's. It also counts as time in writes. */
    int64_t *sums;    /**< By column, of those that are counted; -1 while no record has recorded one. */
    struct pfl_io_files files;
    VEC(struct pfl_io_sharing) sharings;
    VEC(struct pfl_io_rank) ranks; /**< Those that have records, in the end the slowest first. */
    VEC(struct pfl_io_size) sizes;
    struct pfl_map rank_places, size_places;
    struct pfl_io_rank everyone; /**< Its `time` is the sum of the slowest ranks' times, as recorded. */
    double reduced_wait;         /**< The same, with the mean where none is recorded. */

    // Set by pfl_io_layer_conclude():
    struct pfl_io_traffic traffic;
    struct pfl_io_rank slowest;
    double time_by_slowest;
    double own_weight; /**< The slowest rank's part of the time in records that were not reduced. */
};

/** The batch must have pfl_io_columns_of() the layer's kind. */
MUST_USE pfl_error *pfl_io_layer_take(struct pfl_io_layer *layer, const struct pfl_batch *batch);
void pfl_io_layer_conclude(struct pfl_io_layer *layer);
void pfl_io_layer_free(struct pfl_io_layer *layer);

static inline const struct pfl_io_sharing *pfl_io_sharing_of(const struct pfl_io_layer *layer,
                                                             const struct pfl_io_file *file)
{
    return file->sharing == PFL_NONE ? NULL : &layer->sharings.at[file->sharing];
}

static inline int64_t pfl_io_ranks_of(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    return file->sharing == PFL_NONE ? 1 : layer->sharings.at[file->sharing].ranks;
}

/** A file's part of `time_by_slowest`. The parts of all files add up to it. */
static inline double pfl_io_cost(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    const struct pfl_io_sharing *sharing = pfl_io_sharing_of(layer, file);
    double time = pfl_io_time(&file->traffic);
    return sharing ? sharing->reduced_wait + (time - sharing->reduced_time) * layer->own_weight
                   : time * layer->own_weight;
}

/** What a second of the file's summed time adds to `time_by_slowest`. */
static inline double pfl_io_weight(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    double time = pfl_io_time(&file->traffic);
    return time > 0 ? pfl_io_cost(layer, file) / time : 0;
}

/** Whether more was read than the extent. Pipes and devices have no offsets. */
static inline bool pfl_io_was_read_again(const struct pfl_io_file *file)
{
    return (file->last_read > 0) & (file->traffic.bytes_read - 1 > file->last_read);
}

/** One past the highest offset that was read or written. */
static inline int64_t pfl_io_extent(const struct pfl_io_file *file)
{
    int64_t last = MAX(file->last_read, file->last_written);
    return last + (last < INT64_MAX && (last || pfl_io_bytes(&file->traffic)));
}
