// A second fast path, for scans of `events` alone that want no JSON: those of a copy, and most queries.
#pragma once

#include "formats/otf2/location.h"

bool otf2_wants_only_event_rows(const struct otf2_location *location);

/** Adds the rows of the common events until the window or the batch ends, or it meets a record for the careful path. */
void otf2_fast_event_rows(struct otf2_location *location);
