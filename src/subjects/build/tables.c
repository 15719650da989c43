#include "subjects/build/tables.h"

PFL_DEFINE_TABLES(pfl_build_tables, PFL_BUILD_TABLES);
