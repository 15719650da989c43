#include "table/schemas/darshan.h"

#include "table/schemas/darshan_counters.h"

#define ALL_TABLES(T) PFL_DARSHAN_TABLES(T, T)

PFL_DEFINE_TABLES(pfl_darshan_tables, ALL_TABLES);
