// Charges every wait to the work that caused it, through any chain of other waits: the delay costs of Böhme et al.
#pragma once

#include "subjects/mpi/threads.h"
#include "subjects/mpi/waits.h"

/** The costliest groups of waits are told apart. All others count as one more. */
enum { PFL_NAMED_GROUPS = 3 };

/** Waiting, by the group in which it shows. */
struct pfl_delay_cost {
    double of[PFL_NAMED_GROUPS + 1];
};

static inline double pfl_delay_total(const struct pfl_delay_cost *cost)
{
    double total = 0;
    for (size_t i = 0; i < COUNT_OF(cost->of); i++)
        total += cost->of[i];
    return total;
}

static inline void pfl_delay_add(struct pfl_delay_cost *sum, const struct pfl_delay_cost *more, double part)
{
    for (size_t i = 0; i < COUNT_OF(sum->of); i++)
        sum->of[i] += more->of[i] * part;
}

/** What one call path of one track caused. */
struct pfl_delay {
    uint32_t track, node;
    struct pfl_delay_cost cost;
    enum pfl_wait_kind kind; /**< Of the costliest wait for this track. */
};

/** In the order of the tracks. Free `at` when done. */
typedef VEC(struct pfl_delay) pfl_delay_list;

/** `out` starts zeroed. */
MUST_USE pfl_error *pfl_find_delays(struct pfl_operations *operations, const struct pfl_threads *threads,
                                    const struct pfl_wait_sums *waits, pfl_delay_list *out);

/** Fills `delays`. What the list does not explain of all `waiting` is a row without a track. */
MUST_USE pfl_error *pfl_list_delays(const struct pfl_study *study, const struct pfl_tree *tree,
                                    const pfl_delay_list *delays, int64_t waiting);
