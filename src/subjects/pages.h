// What a subject builds its part of a report from. output/page.h has what it builds.
#pragma once

#include "engine/scan.h"
#include "output/charts.h"

struct pfl_shared_timeline;

/** The sources that one analysis leads. */
struct pfl_pages {
    const struct pfl_table_set *const *sources;
    size_t count;
    const struct pfl_table_set *combined; /**< The rows that combine them, or NULL. */
    pfl_table_bits shown; /**< `call_tree`, `callers` and `lines` take the place of a profile's lists. */
    unsigned top;         /**< The length of lists, or 0 for what fits a screen. */

    // For pictures.
    pfl_trace *trace;
    const struct pfl_job *job;
    struct pfl_shared_timeline *timeline; /**< Gets the samples and slices of every source. Its card is "timeline". */
    size_t parts; /**< Among how many sources the page's room is shared. Divide the limits of a picture by it. */
};

/** Only so many sources of a report get pictures. */
enum { PFL_MOST_PICTURED = 64 };

/** Whether to add pictures to the section of `pages->sources[index]`. */
static inline bool pfl_wants_pictures(const struct pfl_pages *pages, size_t index, const struct pfl_page *page)
{
    return page->pictures && index < PFL_MOST_PICTURED;
}

/** A source that is open again, for pictures of what its computed tables do not hold. A zeroed one is closed. */
struct pfl_rescan {
    pfl_trace *trace;
    const struct pfl_job *job;
    struct pfl_opened *opened; /**< Its `source` has the names and tracks. */
    unsigned workers;          /**< How many may call a consumer at once. */
};

#define SCOPED_RESCAN(name) SCOPED(pfl_rescan_close) struct pfl_rescan name = {0}

/** Opens the source that `tables` were computed from. */
MUST_USE pfl_error *pfl_rescan_open(const struct pfl_pages *pages, const struct pfl_table_set *tables,
                                    struct pfl_rescan *out);
/** Scans it under the report's filters. Its losses are not reported twice. */
MUST_USE pfl_error *pfl_rescan_run(const struct pfl_rescan *rescan, const struct pfl_request *request,
                                   const struct pfl_consumer *consumer);
void pfl_rescan_close(struct pfl_rescan *rescan);
