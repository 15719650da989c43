#include "table/schemas/common.h"

PFL_DEFINE_TABLES(pfl_common_tables, PFL_COMMON_TABLES);
