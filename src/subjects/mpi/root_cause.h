// Finds the root of a group of waits: the track that was late without waiting itself, and what it did meanwhile.
#pragma once

#include "subjects/mpi/period_profiles.h"
#include "subjects/mpi/threads.h"
#include "subjects/mpi/waits.h"

/** Up to this share of a group, no single track is called its cause. */
#define PFL_CLEAR_CULPRIT 0.5
/** A region is named as the cause if it makes up this share of the delay. */
#define PFL_NOTABLE_SHARE 0.25

struct pfl_root_cause {
    uint32_t culprit;
    double share, indirect; /**< Of the group's time: due to the culprit; passed on by tracks that waited too. */
    int64_t measured;       /**< The waits whose periods are in the profile. */
    pfl_name region;        /**< What made the culprit late; 0 if no region stands out. */
};

/** Sets all but the region, and adds the periods that will tell it to one of the profiles. */
MUST_USE pfl_error *pfl_find_late_track(const struct pfl_study *study, const struct pfl_threads *threads,
                                        const struct pfl_calls *calls, const struct pfl_wait_group *group,
                                        struct pfl_period_profiles *profiles, unsigned profile,
                                        struct pfl_root_cause *out);

/** Sets the region, once the profiles are scanned. `barriers` is as in `struct pfl_operations`. */
void pfl_find_late_region(const struct pfl_period_profiles *profiles, unsigned profile, const struct pfl_map *barriers,
                          struct pfl_root_cause *cause);
