// Copies the events of an archive.
#pragma once

#include "subjects/mpi/export/otf2_copy.h"

/** Writes the locations in parallel, and fills `event_counts`. */
MUST_USE pfl_error *otf2_copy_events(struct otf2_copy *copy, struct pfl_losses *losses);
