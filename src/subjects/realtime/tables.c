#include "subjects/realtime/tables.h"

PFL_DEFINE_TABLES(pfl_realtime_tables, PFL_REALTIME_TABLES);
