// Reports and comparisons as one HTML page, which opens offline. docs/html.md says what it shows.
#pragma once

#include "output/output.h"
#include "subjects/results/compare.h"

MUST_USE pfl_error *pfl_write_html_report(pfl_trace *trace, const struct pfl_report_options *options,
                                          struct pfl_output *output);
/** `contrast` is that of the two traces, with its `measurements`. The caller finishes the output. */
MUST_USE pfl_error *pfl_write_html_comparison(pfl_trace *baseline, pfl_trace *candidate,
                                              const struct pfl_compared_tables *compared, struct pfl_output *output);
