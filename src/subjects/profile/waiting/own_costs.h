// Every wait ends in the scheduler, so a comparison gives its cost to the program's own function.
#pragma once

#include "subjects/profile/waiting/places.h"

/** Leaves `*out` NULL unless that is asked for and the source has waits. Call it before the stacks are laid out. */
MUST_USE pfl_error *pfl_places_to_charge(struct pfl_costs *costs, struct pfl_place **out);

/** Replaces the functions' own costs, if the metric holds waits. */
void pfl_charge_own_functions(const struct pfl_metric_costs *metric, const struct pfl_place *places,
                              struct pfl_function_cost *functions);
