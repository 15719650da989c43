// The time line that all sources of a report share.
#pragma once

#include "engine/clocks.h"
#include "subjects/pages.h"

struct pfl_recorded;

/** A zeroed one is empty. */
struct pfl_shared_timeline {
    struct pfl_clocks clocks;
    struct pfl_block *block;
    bool *added;  /**< By source. */
    size_t timed; /**< How many sources have times. */
    size_t tracks_left_out;
    struct pfl_buffer assumed; /**< The sources that have no common clock. */
};

/** Call it before any section is built. */
MUST_USE pfl_error *pfl_shared_timeline_begin(pfl_trace *trace, const struct pfl_job *job, struct pfl_page *page,
                                              struct pfl_shared_timeline *out);
/** For a source that has been scanned for other pictures anyway. */
MUST_USE pfl_error *pfl_shared_timeline_add(struct pfl_shared_timeline *timeline, struct pfl_recorded *recorded);
/** Scans those of `sources` that have not been added, and puts the time line at the end of the page. */
MUST_USE pfl_error *pfl_shared_timeline_end(const struct pfl_pages *pages, const struct pfl_table_set *sources,
                                            size_t count);
void pfl_shared_timeline_free(struct pfl_shared_timeline *timeline);
