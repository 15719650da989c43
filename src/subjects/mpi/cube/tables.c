#include "subjects/mpi/cube/tables.h"

PFL_DEFINE_TABLES(pfl_visit_tables, PFL_VISIT_TABLES);
