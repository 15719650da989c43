#include "table/schemas/listings.h"

PFL_DEFINE_TABLES(pfl_listing_tables, PFL_LISTING_TABLES);
