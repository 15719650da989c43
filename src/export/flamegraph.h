#pragma once

#include "output/output.h"

/** Writes an SVG. With a `baseline`, which may be NULL, it is differential. */
MUST_USE pfl_error *pfl_write_flamegraph(pfl_trace *baseline, pfl_trace *candidate, const double *seconds,
                                         struct pfl_output *output);
