// Follows each series through several result files. These are the combining functions of the analysis.
#pragma once

#include "subjects/results/set.h"
#include "table/schemas/common.h"

/** `was_found`: a search found the file, so its place in the order is not the user's choice. */
MUST_USE pfl_error *pfl_history_add(void **combined, const struct pfl_table_set *tables, bool was_found,
                                    const struct pfl_result_set *set);
/** Fills `history` and `steps`, and `findings` if the files are enough for a history. */
MUST_USE pfl_error *pfl_history_list(void *combined, struct pfl_table_set *out);
void pfl_history_destroy(void *combined);
