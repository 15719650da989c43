// Presents several sources as one, for a format that has one set of tables: names share a dictionary, tracks, stacks
// and frames are numbered on, and times are those of the common time line.
#pragma once

#include "export/export.h"

MUST_USE pfl_error *pfl_export_merged(pfl_trace *trace, const struct pfl_exporter *exporter,
                                      struct pfl_exporting exporting);

/** Scans the sources one after another. `consumer` gets one batch at a time. */
MUST_USE pfl_error *pfl_merge_scan(struct pfl_source_merge *merge, const struct pfl_request *request,
                                   const struct pfl_consumer *consumer);
