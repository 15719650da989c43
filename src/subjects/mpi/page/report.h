// The section of a report on a parallel program: that of a profile, led by why and where the program waits.
#pragma once

#include "subjects/pages.h"

MUST_USE pfl_error *pfl_write_mpi_section(const struct pfl_pages *pages, size_t index, struct pfl_page *page);
