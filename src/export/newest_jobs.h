// Keeps the ranks that earlier MPI jobs have left in a folder out of an export.
#pragma once

#include "engine/trace.h"

/**
 * Fills `view` with the sources of `trace`, less the ranks of any job that is not the newest of its input, and warns of
 * those. If there are none, `view` stays zeroed and so has no entries. It borrows from `trace`.
 */
MUST_USE pfl_error *pfl_view_newest_jobs(pfl_trace *trace, const struct pfl_job *job, pfl_trace *view);
void pfl_view_free(pfl_trace *view);
