#include "table/schemas/litmus.h"

PFL_DEFINE_TABLES(pfl_litmus_tables, PFL_LITMUS_TABLES);
