// The page of result files, which is also what `bench` prints, and the page of `compare`.
#pragma once

#include "subjects/pages.h"
#include "subjects/results/compare.h"

MUST_USE pfl_error *pfl_write_result_pages(const struct pfl_pages *pages, struct pfl_page *output);
MUST_USE pfl_error *pfl_write_comparison_page(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_job *job,
                                              const struct pfl_compared_tables *compared, unsigned top,
                                              struct pfl_page *output);
