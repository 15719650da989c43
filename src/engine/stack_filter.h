// --focus, --ignore and --hide for one source. A first scan judges each stack, and later scans pass their samples and
// stacks through the verdicts. Slices are cut where they are built (import/slice_pieces.h).
#pragma once

#include "engine/trace.h"
#include "table/tree.h"

struct pfl_stack_verdict {
    uint32_t shown; /**< Itself or its nearest caller that is not hidden; PFL_NONE if there is none. */
    bool is_kept, is_truncated;
};

struct pfl_metric_whole {
    pfl_name metric; /**< 0 for slices. */
    struct pfl_cost cost;
};

typedef VEC(struct pfl_metric_whole) pfl_metric_wholes;

struct pfl_stack_filter {
    VEC(struct pfl_stack_verdict) verdicts; /**< By stack. */
    pfl_metric_wholes wholes;               /**< What the other filters keep. Shares are of these. */
};

/** Compiles the expressions of a trace and its ancestors. */
MUST_USE pfl_error *pfl_compile_name_filter(pfl_trace *trace);

/** Follows the other filters. Sets `opened->filter.names` and `opened->stacks`, if the source has stacks or regions. */
MUST_USE pfl_error *pfl_resolve_stack_filter(const pfl_trace *trace, const struct pfl_job *job,
                                             struct pfl_opened *opened);
void pfl_stack_filter_destroy(struct pfl_stack_filter *filter);

/** Whether the rows of a table have to pass through pfl_filter_stack_rows(). */
static inline bool pfl_filters_rows_of(const struct pfl_opened *opened, const struct pfl_filter *filter,
                                       pfl_table table)
{
    return filter->names && opened->stacks && (table == TABLE_samples || table == TABLE_stacks);
}

/**
 * Appends the rows that are kept. A sample gets its innermost stack that is not hidden, and a stack such a parent. The
 * rows of hidden frames stay, so that no number changes, but nothing refers to them.
 */
MUST_USE pfl_error *pfl_filter_stack_rows(const struct pfl_opened *opened, const struct pfl_batch *rows,
                                          struct pfl_batch *out);
