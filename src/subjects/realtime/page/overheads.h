// The page of overhead traces: one table, with a row for each event of a trace or of each group.
#pragma once

#include "subjects/pages.h"

MUST_USE pfl_error *pfl_write_overhead_pages(const struct pfl_pages *pages, struct pfl_page *output);
