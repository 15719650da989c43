// Many profiles are one: a report adds up those of one kind, and names the few that differ from the rest.
#pragma once

#include "engine/study.h"

/**
 * Makes a handle in which each kind of profile that the trace has several of is one source, their sum. A file that
 * cannot be read stays a source of its own. Leaves `*out` NULL if there is nothing to add up.
 */
MUST_USE pfl_error *pfl_sum_profiles(pfl_trace *trace, const struct pfl_job *job, pfl_trace **out);

/** How many sources a trace has, with each sum counted as the profiles in it. */
size_t pfl_count_files_read(const pfl_trace *trace);

/** Fewer have no "rest" to differ from. */
enum { PFL_FEWEST_FOR_OUTLIERS = 5 };

extern const struct pfl_analysis pfl_outliers_analysis;
