// Keeps the ranks that earlier MPI jobs have left in a folder out of an export.
#pragma once

#include "engine/trace.h"

/**
 * Makes a handle of `trace` without the ranks of any job that is not the newest of its input, and warns of those. If
 * there are none, `*out` is untouched.
 */
MUST_USE pfl_error *pfl_keep_newest_jobs(pfl_trace *trace, const struct pfl_job *job, pfl_trace **out);
