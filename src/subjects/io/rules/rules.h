// The rules that diagnose a job's I/O, a function for each file of this folder. None sees what another found.
// docs/darshan.md gives each rule with its thresholds.
#pragma once

#include "subjects/io/rules/findings.h"
#include "subjects/io/sums/job.h"

/** The part of a file's time in reads and writes that so many requests cost besides their bytes, taking a request to
 * cost as much as moving 1 MiB. */
static inline double pfl_io_overhead_share(const struct pfl_io_traffic *traffic, int64_t requests)
{
    int64_t all = pfl_io_requests(traffic);
    return all > 0 ? (double)MIN(requests, all) / ((double)all + (double)pfl_io_bytes(traffic) / IO_MIB) : 0;
}

MUST_USE pfl_error *pfl_io_examine_files(const struct pfl_io_job *job, struct pfl_io_findings *findings);
MUST_USE pfl_error *pfl_io_examine_ranks(const struct pfl_io_job *job, struct pfl_io_findings *findings);
MUST_USE pfl_error *pfl_io_examine_osts(const struct pfl_io_job *job, struct pfl_io_findings *findings);
MUST_USE pfl_error *pfl_io_examine_evidence(const struct pfl_io_job *job, struct pfl_io_findings *findings);
MUST_USE pfl_error *pfl_io_examine_layers(const struct pfl_io_job *job, struct pfl_io_findings *findings);
