#include "subjects/io/tables.h"

PFL_DEFINE_TABLES(pfl_io_tables, PFL_IO_TABLES);
