// Compares parallel runs by their elapsed time, since the sum of their ranks' times grows with their number.
#pragma once

#include "subjects/results/side.h"

/**
 * If either side has a parallel run, gives both the metric `elapsed`, which then decides, and says if their sizes
 * differ. It comes before the sets are finished.
 */
MUST_USE pfl_error *pfl_add_elapsed(struct pfl_side *baseline, struct pfl_side *candidate,
                                    struct pfl_findings *findings);
