// `scale`: how the time of one program changes with the size of its runs. docs/scaling.md defines each figure.
#pragma once

#include "engine/study.h"
#include "output/page.h"
#include "subjects/mpi/scaling/tables.h"

/** Fills `scaling` and `scaling_profile` of `out`. `answers` has PFL_RUN_TABLES. */
MUST_USE pfl_error *pfl_list_scaling(const struct pfl_answers *answers, const struct pfl_job *job, bool weak,
                                     size_t most_rows, struct pfl_table_set *out);

MUST_USE pfl_error *pfl_write_scaling_page(const struct pfl_table_set *tables, bool weak, unsigned top,
                                           struct pfl_page *page);
