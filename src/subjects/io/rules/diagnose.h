// Applies all rules to the sums of one log.
#pragma once

#include "subjects/io/rules/findings.h"
#include "subjects/io/sums/job.h"

/** Fills a zeroed `out` with graded findings, which point into `job`. The caller frees it, also after an error. */
MUST_USE pfl_error *pfl_io_diagnose(const struct pfl_io_job *job, struct pfl_io_findings *out);
