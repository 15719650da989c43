// The parts that the page of a trace gains if the program is parallel.
#pragma once

#include "subjects/profile/page/profile.h"

/** The findings, led by the cause of the waits if there is one. */
MUST_USE pfl_error *pfl_page_causes(struct pfl_profile_page *page, size_t most);
MUST_USE pfl_error *pfl_page_waits(struct pfl_profile_page *page);
/** A line each for the efficiencies, the critical path, imbalance, messages and files. */
void pfl_page_parallel_figures(struct pfl_profile_page *page);
