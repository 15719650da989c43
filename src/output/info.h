// The page of `perfloom info`.
#pragma once

#include "output/page.h"

MUST_USE pfl_error *pfl_write_info(const struct pfl_table_set *tables, struct pfl_page *page);
