// Copies the definitions of an archive.
#pragma once

#include "subjects/mpi/export/otf2_copy.h"

/** Fills `definitions`, and the window's ticks. */
MUST_USE pfl_error *otf2_collect_definitions(struct otf2_copy *copy);
/** Follows the events, whose counts it needs. */
MUST_USE pfl_error *otf2_copy_definitions(struct otf2_copy *copy);
