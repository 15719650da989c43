// The geometric mean of each configuration's ratios.
#pragma once

#include "table/batch.h"

/** Fills `geometric_means` from the table `comparison`. */
MUST_USE pfl_error *pfl_list_geometric_means(struct pfl_table_set *out);
