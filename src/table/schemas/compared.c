#include "table/schemas/compared.h"

PFL_DEFINE_TABLES(pfl_compared_cost_tables, PFL_COMPARED_TABLES);
