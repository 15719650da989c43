// The exports for viewers, which any subject's tables can feed, and the start of every export.
#pragma once

#include "subjects/exporter.h"
#include "subjects/subject.h"
#include "table/schemas/darshan.h"
#include "table/schemas/litmus.h"

#define PFL_IO_LAYER_TABLES                                                                                         \
    &TABLE_posix, &TABLE_mpiio, &TABLE_stdio, &TABLE_dfs, &TABLE_daos, &TABLE_h5f, &TABLE_h5d, &TABLE_pnetcdf_file, \
        &TABLE_pnetcdf_var

/** A source that fills one of these has a `profile`. */
#define PFL_PROFILED_TABLES &TABLE_samples, &TABLE_call_paths, PFL_IO_LAYER_TABLES, &TABLE_overhead_samples, &TABLE_jobs

extern const struct pfl_exporter pfl_firefox_exporter, pfl_folded_exporter, pfl_perfetto_exporter, pfl_pprof_exporter,
    pfl_flamegraph_exporter, pfl_parquet_exporter;

/** They register as a subject does. */
extern const struct pfl_subject pfl_viewer_exports;

MUST_USE pfl_error *pfl_export_trace(pfl_trace *trace, const struct pfl_exporter *exporter,
                                     const struct pfl_export_options *options, struct pfl_output *output);

/** Writes a zip file with a member for each source. One that is damaged is named and left out. */
MUST_USE pfl_error *pfl_export_bundle(pfl_trace *trace, const struct pfl_exporter *exporter,
                                      const struct pfl_export_options *options, struct pfl_output *output);

/**
 * Scans the source, which fills `functions` and `stacks`, and gives `take` every batch. Batches of one track come
 * one at a time, so state that is kept by track needs no lock.
 */
MUST_USE pfl_error *pfl_export_scan(struct pfl_exporting *exporting, struct pfl_request request,
                                    pfl_error *(*take)(void *context, const struct pfl_batch *batch), void *context);
