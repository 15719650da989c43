// The part of a report that joins I/O logs with profiles and traces.
#pragma once

#include "subjects/pages.h"

MUST_USE pfl_error *pfl_write_overlap_page(const struct pfl_pages *pages, struct pfl_page *page);
