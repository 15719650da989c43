// What the pictures of a parallel program need to know of each track: its label, how long it waited and worked,
// and whether the page names it.
#pragma once

#include "subjects/pages.h"

struct pfl_page_track {
    struct pfl_str label; /**< "rank 3" if that rank has no other track, and otherwise `name`. */
    struct pfl_str name;  /**< As pfl_put_track() gives it. */
    int64_t rank;
    int64_t busy; /**< Its time outside MPI; PFL_NULL_I64 if it has no regions within the user's filter. */
    int64_t waited;
    bool named; /**< By a finding or a ranking, so no picture may drop it. */
};

/** By track. The texts belong to the page. */
typedef VEC(struct pfl_page_track) pfl_page_track_list;

/** `top` is the length of the page's rankings, or 0. `out` starts zeroed. */
MUST_USE pfl_error *pfl_list_page_tracks(struct pfl_page *page, const struct pfl_table_set *tables,
                                         const struct pfl_source *source, unsigned top, pfl_page_track_list *out);

/** The track that a finding is about, or PFL_NONE. */
uint32_t pfl_track_of_finding(const pfl_page_track_list *tracks, const struct pfl_table_set *tables,
                              struct findings_row finding);
