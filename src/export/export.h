// Writes a source in another tool's format.
#pragma once

#include "engine/scan.h"
#include "output/output.h"
#include "table/functions.h"

/** One source on its way out. It holds the stacks and functions, which every format needs. */
struct pfl_exporting {
    struct pfl_opened *opened;
    struct pfl_source *source;
    const struct pfl_job *job;
    const struct pfl_export_options *options;
    struct pfl_output *output;
    struct pfl_losses losses;
    struct pfl_buffer *metric; /**< The name of what an earlier source has written, if the format holds only one. */
    pfl_trace *trace;
    void *shared;            /**< What `write_all` has for all sources. */
    struct pfl_merge *merge; /**< Set if `source` stands for several; then there is no `opened`. */

    struct pfl_functions functions;
    VEC(struct stacks_row) stacks;
};

struct pfl_exporter {
    const char *name;
    pfl_table_bits needs; /**< It applies to a source that fills one of these. Others are passed over. */
    bool takes_several;   /**< The outputs of several sources may follow each other. */
    bool merges;          /**< Several sources are written as one, on a common time line. */
    bool writes_folder;
    pfl_error *(*write)(struct pfl_exporting *exporting);
    /** In place of `write`, for a format that looks at all sources together. */
    pfl_error *(*write_all)(pfl_trace *trace, const struct pfl_export_options *options, struct pfl_output *output);
};

#define PFL_IO_LAYER_TABLES                                                                                            \
    (PFL_TABLE_BIT(TABLE_posix) | PFL_TABLE_BIT(TABLE_mpiio) | PFL_TABLE_BIT(TABLE_stdio) | PFL_TABLE_BIT(TABLE_dfs) | \
     PFL_TABLE_BIT(TABLE_daos) | PFL_TABLE_BIT(TABLE_h5f) | PFL_TABLE_BIT(TABLE_h5d) |                                 \
     PFL_TABLE_BIT(TABLE_pnetcdf_file) | PFL_TABLE_BIT(TABLE_pnetcdf_var))

/** A source that fills one of these has a `profile`. */
#define PFL_PROFILED_TABLES                                                                 \
    (PFL_TABLE_BIT(TABLE_samples) | PFL_TABLE_BIT(TABLE_call_paths) | PFL_IO_LAYER_TABLES | \
     PFL_TABLE_BIT(TABLE_overhead_samples) | PFL_TABLE_BIT(TABLE_jobs))

extern const struct pfl_exporter pfl_firefox_exporter, pfl_folded_exporter, pfl_darshan_parser_exporter,
    pfl_darshan_dxt_exporter, pfl_ft2csv_exporter, pfl_ft_stats_exporter, pfl_job_stats_exporter,
    pfl_parse_exps_exporter, pfl_otf2_exporter, pfl_perf_data_txt_exporter, pfl_perfetto_exporter, pfl_pprof_exporter,
    pfl_flamegraph_exporter, pfl_parquet_exporter;

MUST_USE pfl_error *pfl_find_exporter(const char *format, const struct pfl_exporter **out);
MUST_USE pfl_error *pfl_export_trace(pfl_trace *trace, const struct pfl_exporter *exporter,
                                     const struct pfl_export_options *options, struct pfl_output *output);

/** Calls `write` for each source that the format applies to, with the `options`, `output` and `shared` given. */
MUST_USE pfl_error *pfl_export_each(pfl_trace *trace, const struct pfl_exporter *exporter,
                                    struct pfl_exporting exporting);
/** Exports one source, and moves what it lost to `losses`. */
MUST_USE pfl_error *pfl_export_source(const struct pfl_exporter *exporter, struct pfl_exporting exporting,
                                      struct pfl_losses *losses);
/** Writes a zip file with a member for each source. One that is damaged is named and left out. */
MUST_USE pfl_error *pfl_export_bundle(pfl_trace *trace, const struct pfl_exporter *exporter,
                                      const struct pfl_export_options *options, struct pfl_output *output);

/** The error for a format that applies to no source. `fills` is what they fill between them. */
MUST_USE pfl_error *pfl_export_does_not_apply(const struct pfl_exporter *exporter, pfl_table_bits fills);

/**
 * Scans the source, which fills `functions` and `stacks`, and gives `take` every batch. Batches of one track come
 * one at a time, so state that is kept by track needs no lock.
 */
MUST_USE pfl_error *pfl_export_scan(struct pfl_exporting *exporting, struct pfl_request request,
                                    pfl_error *(*take)(void *context, const struct pfl_batch *batch), void *context);
