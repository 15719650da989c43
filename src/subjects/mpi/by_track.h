// Runs a stage for each track, on all threads.
#pragma once

#include "engine/study.h"

struct pfl_track_visitor {
    void *context;
    uint32_t count;
    /** In parallel. Tracks that have the same slot come one after another. */
    pfl_error *(*visit)(void *context, uint32_t track, unsigned slot);
    /** Follows a slot's run of tracks, one at a time and in the order of the tracks. May be NULL. */
    pfl_error *(*commit)(void *context, unsigned slot);
};

/** How many slots a visit of so many tracks has. */
unsigned pfl_track_slots(const struct pfl_study *study, uint32_t count);

MUST_USE pfl_error *pfl_visit_tracks(const struct pfl_study *study, const struct pfl_track_visitor *visitor);
