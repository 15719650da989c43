// Gives a filtered handle a source that was made in memory, such as a sum of profiles.
#pragma once

#include "engine/trace.h"

/**
 * Puts `*made` in the place of a source that is not open. The handle takes it, sets `*made` to NULL, and in the end
 * closes it through `reader`. The source's `input.path` is copied, and names the entry.
 */
MUST_USE pfl_error *pfl_source_adopt(pfl_trace *trace, const struct pfl_job *job, uint32_t number,
                                     struct pfl_source **made, const struct pfl_reader *reader);
