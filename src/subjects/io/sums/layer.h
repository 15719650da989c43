// Sums the records of one layer by file and by rank. Records are taken in the log's order, so that sums of seconds
// round as darshan-parser's do.
#pragma once

#include "subjects/io/sums/records.h"

/** How the ranks divide a file that several opened. */
struct pfl_io_sharing {
    int64_t ranks;
    bool reduced;                                   /**< All opened it, and Darshan kept only sums and extremes. */
    struct pfl_io_times reduced_time, reduced_wait; /**< Of such records: the sum, and the slowest rank's. */
    double fastest_time;                            /**< Of such a record; else 0. */
    struct pfl_io_part slowest, busiest;
    double time_squares, byte_squares; /**< Summed over the ranks; 0 if unknown. */
};

struct pfl_io_rank {
    int64_t rank, files;
    struct pfl_io_traffic traffic;
    double time;
    double set_aside, metadata_set_aside; /**< What its records hold besides. */
};

/** Set the first three members in a zeroed one. */
struct pfl_io_layer {
    const struct pfl_io_kind *kind;
    int64_t job_ranks;
    const struct pfl_source *source;
    bool partial;
    bool as_stored;  /**< Sets no time aside, like darshan-parser. */
    double run_time; /**< 0 if unknown. */

    double wait_time; /**< PnetCDF's. It also counts as time in writes. */
    struct pfl_io_counts counts;
    struct pfl_io_files files;
    VEC(struct pfl_io_sharing) sharings;
    VEC(struct pfl_io_rank) ranks; /**< Those that have records, in the end the slowest first. */
    struct pfl_map rank_places;
    struct pfl_io_rank everyone; /**< Its `time` is the sum of the slowest ranks' times, as recorded. */
    double reduced_wait;         /**< The same, with the mean where none is recorded. */
    struct pfl_io_pipes pipes;
    struct pfl_io_records *parts[PFL_MOST_PARTS + 1]; /**< They hold the files. The last is for plain batches. */

    // Set by pfl_io_layer_conclude():
    struct pfl_io_traffic traffic;
    struct pfl_io_rank slowest;
    struct pfl_io_rank slowest_as_stored; /**< Only its rank, time and metadata time count what was set aside. */
    double time_by_slowest;               /**< At most the run time. */
    double summed_time;                   /**< The same before it was cut to fit the run. */
    double scale;                         /**< The first over the second. */
    struct pfl_io_times own_weights;      /**< The slowest rank's part of the time in records that were not reduced. */
};

/** The batch must have pfl_io_columns_of() the layer's kind. */
MUST_USE pfl_error *pfl_io_layer_take(struct pfl_io_layer *layer, const struct pfl_batch *batch);
// The same in two steps, as for a pfl_reducer.
MUST_USE pfl_error *pfl_io_layer_take_part(struct pfl_io_layer *layer, unsigned part, const struct pfl_batch *batch,
                                           size_t stride);
MUST_USE pfl_error *pfl_io_layer_settle_part(struct pfl_io_layer *layer, unsigned part, bool counts);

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

/** Whether the calls add up to clearly more than the run, as those of threads can. */
static inline bool pfl_io_calls_overlap(const struct pfl_io_layer *layer)
{
    return layer->run_time > 0 && layer->summed_time > layer->run_time * 1.05;
}

/** A file's part of `time_by_slowest`, by the kind of call. The parts of all files add up to it. */
static inline struct pfl_io_times pfl_io_costs(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    const struct pfl_io_sharing *sharing = pfl_io_sharing_of(layer, file);
    struct pfl_io_times summed = {0}, wait = {0}, weights = layer->own_weights;
    if (sharing) {
        summed = sharing->reduced_time;
        wait = sharing->reduced_wait;
    }
    return (struct pfl_io_times){
        (wait.read + (file->traffic.read_time - summed.read) * weights.read) * layer->scale,
        (wait.write + (file->traffic.write_time - summed.write) * weights.write) * layer->scale,
        (wait.metadata + (file->traffic.metadata_time - summed.metadata) * weights.metadata) * layer->scale};
}

static inline double pfl_io_cost(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    return pfl_io_total(pfl_io_costs(layer, file));
}

static inline double pfl_io_data_cost(const struct pfl_io_layer *layer, const struct pfl_io_file *file)
{
    struct pfl_io_times costs = pfl_io_costs(layer, file);
    return costs.read + costs.write;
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
