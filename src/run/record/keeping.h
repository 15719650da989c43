// Puts what names a recording into the cache, so that it outlives the next build.
#pragma once

#include <time.h>

#include "run/record/recording.h"

/** Keeps the binaries that were hit, and the perf maps. `began` is when the recording did. What fails is left out. */
void record_keep_names(struct pfl_recording *recording, const char *path, time_t began);
