// Matches collectives and OpenMP barriers, and tells their calls whom they waited for.
#pragma once

#include "subjects/mpi/matching/anomaly.h"
#include "subjects/mpi/matching/operations.h"

/** `incomplete` starts zeroed, and counts those that lack members, or whose members disagree on the pattern. */
MUST_USE pfl_error *pfl_match_collectives(struct pfl_operations *operations, struct pfl_anomaly *incomplete);
