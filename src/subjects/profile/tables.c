#include "subjects/profile/tables.h"

PFL_DEFINE_TABLES(pfl_profile_tables, PFL_PROFILE_TABLES);
