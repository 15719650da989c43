// Turns the sums of one log into the computed tables.
#pragma once

#include "subjects/io/sums/job.h"

/** Fills those of `wanted` that come from the sums. `profile` gets at most `most_rows` for each layer. */
MUST_USE pfl_error *pfl_io_list_job(const struct pfl_io_job *job, pfl_table_bits wanted, size_t most_rows,
                                    struct pfl_table_set *out);
