// Tells which tracks are the threads of the program, and what reports call them.
#pragma once

#include "subjects/mpi/matching/operations.h"

struct pfl_track_role {
    uint32_t process;           /**< The first track of its process. */
    uint32_t main;              /**< The longest-lived thread of its process. */
    struct pfl_period lifetime; /**< Whatever the user's filter. */
    struct pfl_period recorded; /**< The same before its clock was corrected. */
    bool is_thread;             /**< Not a GPU stream, nor a helper that uses neither MPI nor OpenMP. */
};

struct pfl_threads {
    struct pfl_track_role *tracks; /**< Free it when done. */
    uint32_t track_count, thread_count;
    bool several_in_a_process;
};

MUST_USE pfl_error *pfl_find_threads(const struct pfl_operations *operations, struct pfl_threads *out);

static inline bool pfl_is_shown_thread(const struct pfl_study *study, const struct pfl_threads *threads, uint32_t track)
{
    return threads->tracks[track].is_thread && pfl_filter_keeps_track(study->filter, track);
}

/** Appends "rank 3" for the main thread of a rank, and otherwise what pfl_put_track() does. */
void pfl_put_rank(struct pfl_buffer *out, const struct pfl_study *study, const struct pfl_threads *threads,
                  uint32_t track);

/** For the subject of a finding: a track as pfl_put_rank() calls it, or `as_thread` by its own name. */
MUST_USE pfl_error *pfl_name_rank(const struct pfl_study *study, const struct pfl_threads *threads, uint32_t track,
                                  bool as_thread, struct pfl_str *out);
