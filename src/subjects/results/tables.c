#include "subjects/results/tables.h"

PFL_DEFINE_TABLES(pfl_results_tables, PFL_RESULTS_TABLES);
