// Turns the sums of one log into the computed tables.
#pragma once

#include "subjects/io/rules/findings.h"
#include "subjects/io/sums/job.h"

struct pfl_io_listing {
    pfl_table_bits tables;
    size_t profile_rows; /**< The most for each layer. */
    /** For a page; else NULL. They fill `io_evidence`, and `io_files` has their files however little these cost. */
    const struct pfl_io_findings *findings;
};

/** Fills those of the wanted tables that come from the sums. */
MUST_USE pfl_error *pfl_io_list_job(const struct pfl_io_job *job, const struct pfl_io_listing *wanted,
                                    struct pfl_table_set *out);
