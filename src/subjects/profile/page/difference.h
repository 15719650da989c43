// The differential flame graph of a comparison.
#pragma once

#include "subjects/pages.h"

/** Adds it if the page takes pictures and both sides have any cost. */
MUST_USE pfl_error *pfl_add_difference(pfl_trace *baseline, pfl_trace *candidate, const double seconds[2],
                                       const struct pfl_job *job, struct pfl_page *page);
