#include "table/schemas/otf2.h"

PFL_DEFINE_TABLES(pfl_otf2_tables, PFL_OTF2_TABLES);
