#include "subjects/mpi/tables.h"

PFL_DEFINE_TABLES(pfl_mpi_tables, PFL_MPI_TABLES);
