// Tells an analysis what a track ran between any two moments at which it met another, in far less room than `slices`.
//
// A reader *cuts* the log at each such moment. From one cut to the next, each call path's own time is summed into one
// piece. The pieces fill the track's time without a gap, so their lengths also tell when each lies. That place is exact
// for the innermost call at a cut, whose pieces come last before the cut and first after it.
//
// The log sees each row of `slices` anyway. So if the request takes sums by path, it adds up those that are like an
// earlier one, and takes them out of the batch.
#pragma once

#include "import/path_sums.h"
#include "import/slices.h"

struct pfl_work {
    uint32_t path; /**< PFL_NONE outside all regions. */
    int64_t duration;
};

struct pfl_work_sink {
    void *context;
    /** Gets the next pieces of a track, the first of which begins at `start`. Several workers may call it at once. */
    pfl_error *(*take)(void *context, uint32_t track, int64_t start, const struct pfl_work *pieces, size_t count);
    struct pfl_period window; /**< Both its ends are to be cuts too. */
};

/** What each exit looks up, in half a cache line. */
struct pfl_logged_path {
    int64_t self, duration;
    uint32_t count;
    pfl_name category; /**< Plus one, once a row of the path has stayed in the batch. */
    uint64_t piece;    /**< The number of its latest, among all of the track. */
};

/** A zeroed one may be freed. */
struct pfl_work_log {
    const struct pfl_work_sink *sink;
    const struct pfl_slice_builder *builder;
    size_t seen;          /**< Rows of the builder's batch that are in the log. */
    int64_t cut;          /**< The last. */
    int64_t given, ready; /**< Where `pieces` start, and where those before `uncut` end. */
    int64_t told;         /**< Up to where the time since the last cut is explained. */
    VEC(struct pfl_work) pieces;
    uint64_t first_number; /**< Of `pieces`, counted from 1. */
    size_t uncut;          /**< The first of `pieces` after the last cut. */
    size_t summed;         /**< The first that a slice may be added to. */
    VEC(int64_t) logged;   /**< For each call that has been open since the last cut: its own time up to there. */

    VEC(struct pfl_logged_path) paths;
    bool with_sums;
    VEC(struct pfl_path_sum) sums; /**< For each path in `paths` that has a category. The figures are filled in last. */
    int64_t last_end;              /**< Of any slice. */
};

/** The builder needs paths, all columns of `slices`, and no filter. */
void pfl_work_log_begin(struct pfl_work_log *log, struct pfl_slice_builder *builder, int64_t now);
void pfl_work_log_free(struct pfl_work_log *log);

/** Takes the rows that a reader's hot loop has added to the builder's batch, and adds this one after them. */
MUST_USE pfl_error *pfl_work_log_add(struct pfl_work_log *log, const struct slices_row *slice);
/** `now` must not be before the last entry or exit. */
MUST_USE pfl_error *pfl_work_log_cut(struct pfl_work_log *log, int64_t now);
/** Gives the sink all up to the last cut. Call it before the scan may empty the batch, and reset `seen` afterwards. */
MUST_USE pfl_error *pfl_work_log_flush(struct pfl_work_log *log);
/** Ends the track's slices. */
MUST_USE pfl_error *pfl_work_log_give_sums(struct pfl_work_log *log);
