// The contract of an export, which writes sources in another tool's format.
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
    void *shared;                   /**< What `write_all` has for all sources. */
    struct pfl_source_merge *merge; /**< Set if `source` stands for several; then there is no `opened`. */

    struct pfl_functions functions;
    VEC(struct stacks_row) stacks;
    void *collected; /**< What `collect` has for `write`. */
};

struct pfl_exporter {
    const char *name;
    pfl_table_list needs; /**< It applies to a source that fills one of these. Others are passed over. */
    const char *about;    /**< For help: a line of up to 64 columns, or two. */
    bool takes_several;   /**< The outputs of several sources may follow each other. */
    bool merges;          /**< Several sources are written as one, on a common time line. */
    bool writes_folder;
    pfl_error *(*write)(struct pfl_exporting *exporting);
    /** In place of `write`, for a format that looks at all sources together. */
    pfl_error *(*write_all)(pfl_trace *trace, const struct pfl_export_options *options, struct pfl_output *output);
    /** If set, it comes before `write`, for several sources at once. It must leave `output` and `metric` alone. */
    pfl_error *(*collect)(struct pfl_exporting *exporting);
    void (*discard)(void *collected);
};

MUST_USE pfl_error *pfl_find_exporter(const char *format, const struct pfl_exporter **out);

/** Calls `write` for each source that the format applies to, with the `options`, `output` and `shared` given. */
MUST_USE pfl_error *pfl_export_each(pfl_trace *trace, const struct pfl_exporter *exporter,
                                    struct pfl_exporting exporting);
/** Exports one source, and moves what it lost to `losses`. */
MUST_USE pfl_error *pfl_export_source(const struct pfl_exporter *exporter, struct pfl_exporting exporting,
                                      struct pfl_losses *losses);

/** The error for a format that applies to no source. `fills` is what they fill between them. */
MUST_USE pfl_error *pfl_export_does_not_apply(const struct pfl_exporter *exporter, pfl_table_bits fills);
