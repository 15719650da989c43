#include "table/schemas/cube.h"

PFL_DEFINE_TABLES(pfl_cube_tables, PFL_CUBE_TABLES);
