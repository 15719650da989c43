// Reports and comparisons as one HTML page, which opens offline. docs/html.md says what it shows.
#pragma once

#include "render/output.h"
#include "trace/trace.h"

MUST_USE pfl_error *pfl_write_html_report(pfl_trace *trace, const struct pfl_report_options *options,
                                          struct pfl_output *output);
