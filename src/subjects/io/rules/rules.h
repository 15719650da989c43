// The rules that diagnose a job's I/O, a function for each file of this folder. None sees what another found.
// docs/darshan.md gives each rule with its thresholds.
#pragma once

#include "subjects/io/rules/findings.h"
#include "subjects/io/sums/job.h"

MUST_USE pfl_error *pfl_io_examine_files(const struct pfl_io_job *job, struct pfl_io_findings *findings);
MUST_USE pfl_error *pfl_io_examine_ranks(const struct pfl_io_job *job, struct pfl_io_findings *findings);
MUST_USE pfl_error *pfl_io_examine_osts(const struct pfl_io_job *job, struct pfl_io_findings *findings);
MUST_USE pfl_error *pfl_io_examine_layers(const struct pfl_io_job *job, struct pfl_io_findings *findings);
