// Finds benchmark results that do not start their file, such as Go's after a long log.
#pragma once

#include "formats/results/results.h"

/** The reader for a text file whose first bytes told nothing, or NULL. */
MUST_USE pfl_error *pfl_search_for_results(const struct pfl_input *input, const struct pfl_job *job,
                                           const struct pfl_reader **out);
