// Counts operations that a sound trace would not hold, such as a send without a receive.
#pragma once

#include "subjects/mpi/regions.h"

/** The cases of one kind, with the tracks of the worst, or of the first if all are alike. */
struct pfl_anomaly {
    int64_t count, worst;
    uint32_t track, peer;
};

/** Counts a case if the user's filter shows it. */
static inline void pfl_count_anomaly(const struct pfl_study *study, struct pfl_anomaly *anomaly, uint32_t track,
                                     uint32_t peer, int64_t time, int64_t size)
{
    if (pfl_is_shown(study, track, time) && (!anomaly->count++ || size > anomaly->worst))
        *anomaly = (struct pfl_anomaly){anomaly->count, size, track, peer};
}
