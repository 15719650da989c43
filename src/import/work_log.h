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

/** All that a call looks up of its path, in half a cache line. */
struct pfl_logged_path {
    uint64_t key;     /**< The caller's path, above the key of the callee that a hot loop may sum; else 0. */
    int64_t self;     /**< Of all its slices. */
    int64_t duration; /**< Of those in its sum. */
    uint32_t count;   /**< Likewise, modulo 2^32. */
    uint32_t stretch; /**< The last in which it got a piece. */
};

/**
 * A *stretch* ends at each cut, and at the exit from a call that was open at one. Until then, the `duration` of each of
 * its pieces holds what the path's `self` was before. A zeroed log may be freed.
 */
struct pfl_work_log {
    const struct pfl_work_sink *sink;
    const struct pfl_slice_builder *builder;
    size_t seen;          /**< Rows of the builder's batch that are in the log. */
    int64_t cut;          /**< The last. */
    int64_t given, ready; /**< Where `pieces` start, and where those before `uncut` end. */
    int64_t told;         /**< Up to where the time since the last cut is explained, without this stretch. */
    VEC(struct pfl_work) pieces;
    size_t uncut, open; /**< The first of `pieces` after the last cut, and the first of this stretch. */
    uint32_t stretch;
    VEC(int64_t) logged; /**< For each call that has been open since the last cut: its own time up to there. */

    VEC(struct pfl_logged_path) paths; /**< By path plus one. */
    bool with_sums;
    VEC(struct pfl_path_sum) sums; /**< By path. Until they are given, they hold what to add to `paths`. */
    int64_t last_end;              /**< Of any slice. */
};

/** The builder needs paths, all columns of `slices`, and no filter. */
void pfl_work_log_begin(struct pfl_work_log *log, struct pfl_slice_builder *builder, int64_t now);
void pfl_work_log_free(struct pfl_work_log *log);

/** Comes before a call is pushed, and clears its key unless a hot loop may take its exit. */
MUST_USE pfl_error *pfl_work_log_enter(struct pfl_work_log *log, struct pfl_open_call *call);
/** Takes a slice, after any rows that a reader's hot loop has added to the builder's batch. */
MUST_USE pfl_error *pfl_work_log_leave(struct pfl_work_log *log, const struct slices_row *slice);
/** `now` must not be before the last entry or exit. */
MUST_USE pfl_error *pfl_work_log_cut(struct pfl_work_log *log, int64_t now);
/** Gives the sink all up to the last cut. Call it before the scan may empty the batch, and reset `seen` afterwards. */
MUST_USE pfl_error *pfl_work_log_flush(struct pfl_work_log *log);
/** Ends the track's slices. */
MUST_USE pfl_error *pfl_work_log_give_sums(struct pfl_work_log *log);

// With sums, a reader's hot loop makes no rows, and uses what follows. It keeps the end of `pieces` in a register.
// There is always room for all that the stretch may yet get.

/** The path of a call that the loop may take, or PFL_NONE. */
static ALWAYS_INLINE uint32_t pfl_find_logged_path(const struct pfl_logged_path *paths,
                                                   const struct pfl_path_index *index, uint64_t key, uint32_t hash)
{
    for (;; hash++) {
        uint32_t stored = index->slots[hash & index->mask];
        if (likely(paths[stored].key == key) || !stored)
            return stored - 1;
    }
}

static ALWAYS_INLINE void pfl_sum_by_path(struct pfl_work_log *log, struct pfl_logged_path *logged, uint32_t path,
                                          int64_t duration)
{
    logged->duration += duration;
    if (unlikely(!++logged->count))
        log->sums.at[path].count += INT64_C(1) << 32;
}

/** Whether the path has run in this stretch cannot be predicted, so that takes no branch. */
static ALWAYS_INLINE struct pfl_work *pfl_log_own_time(const struct pfl_work_log *log, struct pfl_work *end,
                                                       struct pfl_logged_path *logged, uint32_t path, int64_t self)
{
    if (unlikely(!self))
        return end;
    int64_t before = logged->self;
    bool is_new = logged->stretch != log->stretch;
    logged->stretch = log->stretch;
    logged->self = before + self;
    end->path = path;
    end->duration = before;
    return end + is_new;
}

/** Whether there is room for the next stretch too. */
static ALWAYS_INLINE bool pfl_may_end_stretch(const struct pfl_work_log *log, const struct pfl_work *end)
{
    return (size_t)(end - log->pieces.at) + 1 + log->paths.count <= log->pieces.capacity;
}

static ALWAYS_INLINE void pfl_end_stretch(struct pfl_work_log *log, struct pfl_work *end)
{
    struct pfl_work *piece = log->pieces.at + log->open;
    if (piece == end)
        return;
    int64_t told = log->told;
    for (const struct pfl_logged_path *paths = log->paths.at + 1; piece < end; piece++) {
        piece->duration = paths[piece->path].self - piece->duration;
        told += piece->duration;
    }
    log->told = told;
    if (likely(++log->stretch))
        return;
    for (size_t i = 0; i < log->paths.count; i++)
        log->paths.at[i].stretch = 0;
    log->stretch = 1;
}

/** Takes an exit, and returns the new end. A call that was open at the last cut often goes on with the last piece. */
static ALWAYS_INLINE struct pfl_work *pfl_log_exit(struct pfl_work_log *log, struct pfl_work *end,
                                                   struct pfl_logged_path *logged, uint32_t path, uint32_t depth,
                                                   int64_t self)
{
    if (likely(depth >= log->logged.count))
        return pfl_log_own_time(log, end, logged, path, self);
    pfl_end_stretch(log, end);
    logged->self += self;
    log->logged.count = depth;
    self -= log->logged.at[depth];
    log->told += self;
    if (self > 0 && log->uncut && end == log->pieces.at + log->uncut && end[-1].path == path) {
        end[-1].duration += self;
        log->ready += self;
    } else if (self > 0) {
        *end++ = (struct pfl_work){path, self};
    }
    log->open = (size_t)(end - log->pieces.at);
    return end;
}
