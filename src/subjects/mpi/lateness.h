// Compares what a waiter and its cause did since they last met. That only reads the records, so several threads may
// each work through a list of waits.
#pragma once

#include "subjects/mpi/threads.h"

/** What the cause ran in one call path. */
struct pfl_stint {
    int64_t time;
    uint32_t number; /**< The path plus one; 0 outside all regions. */
} __attribute__((packed, aligned(4)));

/** How much of a stint's time the waiter spent there too. */
struct pfl_stint_match {
    int64_t time;
    uint32_t stint; /**< Counted from the first of its lateness. */
} __attribute__((packed, aligned(4)));

/** A call in which the cause itself waited, and the part of that wait since the meeting. */
struct pfl_earlier_wait {
    uint32_t index;
    int64_t length;
};

struct pfl_index_range {
    uint32_t first, count;
};

/** What a cause did since a meeting. All who wait for it in one collective share this. */
struct pfl_lateness {
    uint32_t track, begun; /**< The cause, and how many of its calls had begun when it arrived. */
    struct pfl_period period;
    struct pfl_index_range stints, waits;
    int64_t total; /**< Of both. */
};

static inline bool pfl_same_lateness(const struct pfl_lateness *a, const struct pfl_lateness *b)
{
    return a->track == b->track && a->begun == b->begun && a->period.from == b->period.from &&
           a->period.to == b->period.to;
}

struct pfl_wait {
    uint32_t track, index;
    uint32_t causes_call; /**< One near the cause's arrival, where the search for that starts. */
    struct pfl_mpi_call call;
};

struct pfl_comparison {
    struct pfl_lateness late;
    struct pfl_index_range matches;
    double size; /**< Of all that shares the wait. Time before the cause's first event counts, and is nobody's. */
};

/** For each call path, a key that the same code has on any track. Keys are nodes of the tree of all paths. */
struct pfl_code_keys {
    uint32_t *of;   /**< Track after track, by path plus one. */
    size_t *firsts; /**< By track. */
};

/** Set the first three members, and zero the rest. */
struct pfl_comparer {
    const struct pfl_operations *operations;
    const struct pfl_threads *threads;
    struct pfl_code_keys keys;

    VEC(struct pfl_comparison) comparisons;
    VEC(struct pfl_stint) stints;
    VEC(struct pfl_stint_match) matches;
    VEC(struct pfl_earlier_wait) waits;

    struct pfl_lateness late; /**< The latest. */
    uint32_t *near;           /**< See `struct pfl_work_reader`. */
    /** By key, the number of its latest stint. Those of `late` have the numbers from `numbered` on. */
    uint32_t *stint_of;
    uint32_t numbered;
    int64_t *matched; /**< By stint of `late`, the waiter's time. */
};

/** `out` starts zeroed. Free both arrays even if this fails. */
MUST_USE pfl_error *pfl_find_code_keys(const struct pfl_calls *calls, const struct pfl_threads *threads,
                                       struct pfl_code_keys *out);

void pfl_comparer_free(struct pfl_comparer *comparer);

/** Replaces the comparisons with those of the first waits: of one at least, and of as many as fit in about 2 MB. */
MUST_USE pfl_error *pfl_compare_waits(struct pfl_comparer *comparer, const struct pfl_wait *waits, size_t count);
