#include "table/schemas/parallel.h"

PFL_DEFINE_TABLES(pfl_parallel_tables, PFL_PARALLEL_TABLES);
