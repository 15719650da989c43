// Reports and comparisons that keep what they have scanned, so that one can be written in several forms. Python's
// `Report` is one.
#pragma once

#include "perfloom/perfloom.h"

/**
 * A zeroed one is empty. It serves one call at a time, always with the same traces and options.
 *
 * Pages may need other rows than tables do: fewer of a long list, or names that are demangled. Where they do, each kind
 * of form has its own scan.
 */
struct pfl_kept {
    void *scans[2]; /**< For tables, and for pages. */
    void (*free_scan)(void *scan);
};

void pfl_kept_free(struct pfl_kept *kept);

/** As pfl_report() and its kin. A report that is wanted in one form only scans less if `kept` is NULL. */
pfl_error *pfl_report_keeping(pfl_trace *trace, const struct pfl_report_options *options, const struct pfl_sink *sink,
                              struct pfl_kept *kept);
pfl_error *pfl_compare_keeping(pfl_trace *baseline, pfl_trace *candidate, const struct pfl_compare_options *options,
                               const struct pfl_sink *sink, struct pfl_kept *kept);
pfl_error *pfl_scale_keeping(pfl_trace *trace, const struct pfl_scale_options *options, const struct pfl_sink *sink,
                             struct pfl_kept *kept);
