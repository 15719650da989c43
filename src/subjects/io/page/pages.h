// The pages of I/O logs: a section for each log, and one for all if they are several.
#pragma once

#include "subjects/pages.h"

MUST_USE pfl_error *pfl_write_io_pages(const struct pfl_pages *pages, struct pfl_page *page);
