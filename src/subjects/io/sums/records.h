// Reduces a stretch of a layer's records, as far as their order does not matter. Any thread can do that, ahead of the
// stretch's turn. layer.c then adds what is left in the log's order.
#pragma once

#include "import/reader.h"
#include "subjects/io/sums/files.h"
#include "subjects/io/sums/kinds.h"
#include "subjects/io/sums/set_aside.h"

/** What one rank did with a file. */
struct pfl_io_part {
    int64_t rank, bytes;
    double time;
};

struct pfl_io_size {
    int64_t size, count;
};

/** Sums that come out the same however the records are divided. A zeroed one may be freed. */
struct pfl_io_counts {
    int64_t *sums; /**< By column, of those that are counted; -1 while no record has recorded one. */
    VEC(struct pfl_io_size) sizes;
    struct pfl_map size_places;
    double idle_before, last_close; /**< No call lies outside these times. */
    bool has_modules;               /**< Some file is a Python module. */
    struct pfl_io_impossible impossible;
};

/** Adds `more` to `all`, which may be zeroed, and empties it. If `all` is NULL, it only empties it. */
MUST_USE pfl_error *pfl_io_counts_move(struct pfl_io_counts *all, struct pfl_io_counts *more, pfl_table table);
void pfl_io_counts_free(struct pfl_io_counts *all);

/** What few records have. */
struct pfl_io_extras {
    size_t record;                        /**< Its number in the stretch. */
    double set_aside, metadata_set_aside; /**< What its times held besides. */
    double pipe_time;                     /**< The part of that which was a wait for a pipe. */
    double wait_time;
    // Of a record that all ranks share:
    struct pfl_io_part slowest;
    double slowest_time_as_stored, fastest_time, time_variance, byte_variance;
};

/** Set the first four members in a zeroed one. */
struct pfl_io_records {
    const struct pfl_io_kind *kind;
    int64_t job_ranks;
    const struct pfl_source *source;
    bool as_stored; /**< Sets no time aside, like darshan-parser. */

    size_t name_place;
    struct pfl_io_counts counts;
    struct pfl_io_file_store store;
    struct pfl_io_file_cursor first, end; /**< Between them, each record lies as a file that has no other. */
    VEC(uint32_t) numbers;                /**< Of their names, or PFL_NONE. */
    VEC(struct pfl_io_extras) extras;
};

/** The batch must have pfl_io_columns_of() the kind. `stride` is as for a pfl_reducer. */
MUST_USE pfl_error *pfl_io_records_take(struct pfl_io_records *records, const struct pfl_batch *batch, size_t stride);
/** Accepts NULL. */
void pfl_io_records_destroy(struct pfl_io_records *records);
