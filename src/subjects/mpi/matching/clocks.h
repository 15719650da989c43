// Finds how the clocks of the processes differ, from what matching tells of the order of their events.
//
// Matching runs once if no order is broken. Otherwise it runs again to gather evidence, and once more on corrected
// times.
#pragma once

#include "subjects/mpi/matching/clock_pair.h"
#include "subjects/mpi/regions.h"

/** Effects that precede their causes. */
struct pfl_disorder {
    int64_t count, worst;
    double sum;
};

/** Zero all but `processes`. */
struct pfl_rank_clocks {
    const uint32_t *processes; /**< By track. */
    struct pfl_disorder disorder;

    bool gathering;
    struct pfl_map pair_index;
    VEC(struct pfl_clock_pair) pairs;
    uint32_t *partners; /**< By process, how many pairs it is in. */

    int64_t middle;
    struct pfl_clock_line
        *lines;   /**< By process, with times counted from `middle`. NULL if the clocks are left alone. */
    double doubt; /**< By how much a corrected clock may still be off. */
};

void pfl_rank_clocks_free(struct pfl_rank_clocks *clocks);

MUST_USE pfl_error *pfl_gather_order(struct pfl_rank_clocks *clocks, uint32_t first, int64_t cause, uint32_t second,
                                     int64_t effect);

/** What happened on one track at `cause` came before what happened on the other at `effect`. */
MUST_USE static inline pfl_error *pfl_note_order(struct pfl_rank_clocks *clocks, uint32_t first, int64_t cause,
                                                 uint32_t second, int64_t effect)
{
    if (unlikely(clocks->gathering))
        return pfl_gather_order(clocks, first, cause, second, effect);
    if (unlikely(effect < cause) && clocks->processes[first] != clocks->processes[second]) {
        clocks->disorder.count++;
        clocks->disorder.worst = MAX(clocks->disorder.worst, cause - effect);
        clocks->disorder.sum += (double)(cause - effect);
    }
    return NULL;
}

/** Two tracks left a collective at about the same moment. Only while gathering. */
MUST_USE pfl_error *pfl_note_exits(struct pfl_rank_clocks *clocks, uint32_t first, int64_t first_exit, uint32_t second,
                                   int64_t second_exit);

MUST_USE pfl_error *pfl_begin_clock_evidence(struct pfl_rank_clocks *clocks, uint32_t track_count,
                                             struct pfl_period run);
/** Ends the gathering, and sets `lines`. */
MUST_USE pfl_error *pfl_fit_clocks(struct pfl_rank_clocks *clocks, uint32_t track_count, const struct pfl_job *job);

/** A null time stays null, and so do the ends of an open window. */
int64_t pfl_corrected(const struct pfl_rank_clocks *clocks, uint32_t track, int64_t time);
int64_t pfl_uncorrected(const struct pfl_rank_clocks *clocks, uint32_t track, int64_t time);

static inline struct pfl_period pfl_as_recorded(const struct pfl_rank_clocks *clocks, uint32_t track,
                                                struct pfl_period period)
{
    if (likely(!clocks->lines))
        return period;
    return (struct pfl_period){pfl_uncorrected(clocks, track, period.from), pfl_uncorrected(clocks, track, period.to)};
}
