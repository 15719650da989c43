// The parts of a page for other profilers' files: what they measure, the origins of bytes and waits, and their sums.
#pragma once

#include "subjects/profile/page/profile.h"

/** Appends the metric's total to the page's `text`, in words that fit what it measures. */
void pfl_put_measured(struct pfl_profile_page *page);
/** Follows that for a profile without times: appends what else it tells of its extent. */
void pfl_put_timeless(struct pfl_profile_page *page);

void pfl_page_origins_headline(struct pfl_profile_page *page);
void pfl_page_origins(struct pfl_profile_page *page);
void pfl_page_summed_profiles(struct pfl_profile_page *page);
