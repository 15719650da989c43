#include "subjects/mpi/scaling/tables.h"

PFL_DEFINE_TABLES(pfl_scaling_tables, PFL_SCALING_TABLES);
