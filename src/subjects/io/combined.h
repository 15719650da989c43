// The combined report of several logs: totals by job, user, program and so on, and each rule's findings as one.
#pragma once

#include "subjects/io/rules/findings.h"
#include "subjects/io/sums/job.h"

struct pfl_io_totals;

/**
 * NULL if there is no memory. Totals `for_page` also fill `io_evidence`, and list the logs and files that findings name
 * however little these cost.
 */
struct pfl_io_totals *pfl_io_totals_create(bool for_page);
/** Adds one log. `path` must outlive the totals. */
MUST_USE pfl_error *pfl_io_totals_add(struct pfl_io_totals *totals, const char *path, const struct pfl_io_job *job,
                                      const struct pfl_io_findings *findings);
/** Follows the last log. With two or more, it fills `io_combined` and `findings`. */
MUST_USE pfl_error *pfl_io_totals_list(struct pfl_io_totals *totals, struct pfl_table_set *out);
void pfl_io_totals_destroy(struct pfl_io_totals *totals);
