// Follows each series through several result files. These are the pooling functions of the analysis.
#pragma once

#include "analysis/results/set.h"

MUST_USE pfl_error *pfl_history_add(void **pooled, struct sources_row source, const struct pfl_result_set *set);
/** Fills `history` and `steps`. */
MUST_USE pfl_error *pfl_history_list(void *pooled, struct pfl_table_set *out);
void pfl_history_destroy(void *pooled);
