// Writes a source in another tool's format.
#pragma once

#include "analysis/functions.h"
#include "render/output.h"
#include "trace/scan.h"

/** One source on its way out. It holds the stacks and functions, which every format needs. */
struct pfl_exporting {
    struct pfl_opened *opened;
    struct pfl_source *source;
    const struct pfl_job *job;
    struct pfl_output *output;
    struct pfl_losses losses;
    struct pfl_buffer *metric; /**< The name of what an earlier source has written, if the format holds only one. */

    struct pfl_functions functions;
    VEC(struct stacks_row) stacks;
};

struct pfl_exporter {
    const char *name;
    bool takes_several; /**< The outputs of several sources may follow each other. */
    pfl_error *(*write)(struct pfl_exporting *exporting);
};

extern const struct pfl_exporter pfl_firefox_exporter, pfl_folded_exporter;

MUST_USE pfl_error *pfl_export_trace(pfl_trace *trace, const char *format, struct pfl_output *output);

/**
 * Scans the source, which fills `functions` and `stacks`, and gives `take` every batch. Batches of one track come
 * one at a time, so state that is kept by track needs no lock.
 */
MUST_USE pfl_error *pfl_export_scan(struct pfl_exporting *exporting, struct pfl_request request,
                                    pfl_error *(*take)(void *context, const struct pfl_batch *batch), void *context);
