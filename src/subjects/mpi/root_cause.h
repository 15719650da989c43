// Sums the delays into the few causes that a report names.
#pragma once

#include "subjects/mpi/delays.h"

enum { PFL_MOST_ROOT_CAUSES = 3 };

struct pfl_root_cause {
    pfl_name region;            /**< 0 if the work lies outside all regions, or none stands out. */
    uint32_t culprit;           /**< The track that has the most of it. */
    double share;               /**< That track's part. */
    bool alone;                 /**< Its part is so large that the others are left out, also from `cost`. */
    struct pfl_delay_cost cost; /**< The waiting that it caused. */
    enum pfl_wait_kind kind;    /**< Of the costliest wait for the culprit. */
};

struct pfl_root_causes {
    struct pfl_root_cause at[PFL_MOST_ROOT_CAUSES]; /**< The costliest first. */
    unsigned count;
    double explained; /**< The waiting that any work caused. */
};

MUST_USE pfl_error *pfl_find_root_causes(const struct pfl_study *study, const struct pfl_tree *tree,
                                         const pfl_delay_list *delays, struct pfl_root_causes *out);
