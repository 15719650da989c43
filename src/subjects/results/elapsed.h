// Compares runs by their elapsed time where CPU time misleads: the sum of ranks' times grows with their number, and a
// wait takes none.
#pragma once

#include "subjects/results/side.h"

/**
 * If either side has a parallel run, or both are recordings of whole commands and one waits, gives both the metric
 * `elapsed`, which then decides, and says if their sizes differ. It comes before the sets are finished.
 */
MUST_USE pfl_error *pfl_add_elapsed(struct pfl_side *baseline, struct pfl_side *candidate,
                                    struct pfl_findings *findings);
