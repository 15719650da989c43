// Tells an analysis what a track ran between any two moments at which it met another, in far less room than `slices`.
//
// A reader *cuts* the log at each such moment. From one cut to the next, each call path's own time is summed into one
// piece. The pieces fill the track's time without a gap, so their lengths also tell when each lies. That place is exact
// for the innermost call at a cut, whose pieces come last before the cut and first after it.
//
// If the request takes sums by path, a slice that is like an earlier row goes into its path's sum, and makes no row.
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

/** Comes before the builder's next path is used. */
MUST_USE static inline pfl_error *pfl_work_log_add_path(struct pfl_work_log *log)
{
    return VEC_PUSH(&log->paths, (struct pfl_logged_path){0});
}

/** Takes a slice, after any rows that a reader's hot loop has added to the builder's batch. */
MUST_USE pfl_error *pfl_work_log_add(struct pfl_work_log *log, const struct slices_row *slice);
/** `now` must not be before the last entry or exit. */
MUST_USE pfl_error *pfl_work_log_cut(struct pfl_work_log *log, int64_t now);
/** Gives the sink all up to the last cut. Call it before the scan may empty the batch, and reset `seen` afterwards. */
MUST_USE pfl_error *pfl_work_log_flush(struct pfl_work_log *log);
/** Ends the track's slices. */
MUST_USE pfl_error *pfl_work_log_give_sums(struct pfl_work_log *log);

// With sums, a reader's hot loop makes no rows, and logs its exits with what follows.

/** The part of the log that each exit changes. It is a local copy, so that it stays in registers. */
struct pfl_work_tail {
    struct pfl_work *pieces;
    size_t count, summed;
};

static ALWAYS_INLINE struct pfl_work_tail pfl_work_tail(const struct pfl_work_log *log)
{
    return (struct pfl_work_tail){log->pieces.at, log->pieces.count, log->summed};
}

/**
 * Takes the own time of a call that began after the last cut. `pieces` must have room for one more. Whether its path
 * has run since then cannot be predicted, so that takes no branch. The caller adds the time to `told`.
 */
static ALWAYS_INLINE void pfl_work_tail_add(const struct pfl_work_log *log, struct pfl_work_tail *tail,
                                            struct pfl_logged_path *logged, uint32_t path, int64_t self)
{
    if (unlikely(!self))
        return;
    int64_t latest = (int64_t)(logged->piece - log->first_number), is_new = latest < (int64_t)tail->summed;
    size_t piece = (size_t)(latest + (((int64_t)tail->count - latest) & -is_new));
    tail->pieces[tail->count].path = path;
    tail->pieces[tail->count].duration = 0;
    tail->pieces[piece].duration += self;
    logged->piece = piece + log->first_number;
    tail->count += (size_t)is_new;
}

/** The same for a call that has been open since before the last cut. Its piece often goes on with the one before. */
static ALWAYS_INLINE void pfl_work_tail_end(struct pfl_work_log *log, struct pfl_work_tail *tail, uint32_t path,
                                            uint32_t depth, int64_t self)
{
    log->logged.count = depth;
    log->told -= log->logged.at[depth];
    self -= log->logged.at[depth];
    if (self > 0 && tail->count && tail->count == log->uncut && tail->pieces[tail->count - 1].path == path) {
        tail->pieces[tail->count - 1].duration += self;
        log->ready += self;
    } else if (self > 0) {
        tail->pieces[tail->count++] = (struct pfl_work){path, self};
    }
    tail->summed = tail->count;
}

static ALWAYS_INLINE void pfl_work_tail_close(struct pfl_work_log *log, const struct pfl_work_tail *tail, int64_t told)
{
    log->pieces.count = tail->count;
    log->summed = tail->summed;
    log->told += told;
}

/** A path's sum takes the slices that have the category of its first row. */
static ALWAYS_INLINE bool pfl_may_sum_by_path(const struct pfl_logged_path *logged, pfl_name category)
{
    return logged->category == category + 1 && logged->count != UINT32_MAX;
}

static ALWAYS_INLINE void pfl_sum_by_path(struct pfl_logged_path *logged, int64_t self, int64_t duration)
{
    logged->count++;
    logged->self += self;
    logged->duration += duration;
}
