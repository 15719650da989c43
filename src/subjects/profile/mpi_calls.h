// Samples inside an MPI library say little to the program's author, so the MPI call that they lie under gets their
// cost.
#pragma once

#include "subjects/profile/costs.h"

/** Whether a function is an MPI call, or a part of an MPI library. */
bool pfl_is_mpi_function(struct pfl_str name, struct pfl_str module);

/** Costs by function, with the outermost function of MPI as the end of each stack. NULL if no stack has one. */
MUST_USE pfl_error *pfl_weigh_mpi_calls(const struct pfl_metric_costs *metric, struct pfl_function_cost **out);
