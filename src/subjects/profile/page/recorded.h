// What the pictures of a source need beyond its computed tables: when things ran, and on which track.
#pragma once

#include "engine/clocks.h"
#include "output/cost_runs.h"
#include "subjects/pages.h"
#include "table/functions.h"
#include "table/tree.h"

/** The spans of samples are named by function, and the others from the source's dictionary. */
struct pfl_timed_track {
    bool of_samples;
    uint32_t track;
    pfl_name category; /**< Of slices that have no call paths. */
    struct pfl_spans spans;
};

/** A zeroed one is empty. */
struct pfl_recorded {
    struct pfl_rescan rescan;
    struct pfl_source *source;
    const struct pfl_table_set *tables; /**< Its computed tables. */
    size_t parts;                       /**< Among how many sources the page's room is shared. */
    struct pfl_page *page;
    struct pfl_clock clock;
    bool shares_time_line; /**< Other sources have times too. */

    struct pfl_functions functions;
    VEC(uint32_t) regions; /**< By name: its function, or 0. */
    VEC(pfl_name) shown;   /**< By name of the source: its name in the page, or 0. */
    struct pfl_tree tree;  /**< Of all tracks and metrics, labelled with functions, and laid out. */
    /** On the time line's clock. The series of samples is their event, and that of calls is 0. */
    struct pfl_cost_runs runs;
    pfl_name split_event; /**< Its samples were replaced with the waits that they weigh, which have no counts. */

    VEC(struct pfl_timed_track) timed;
    struct pfl_map timed_index;
    size_t most_timed, timed_left_out;
};

/** Scans the source that `tables` were computed from. Free `out` after a failure too. */
MUST_USE pfl_error *pfl_read_recorded(const struct pfl_pages *pages, const struct pfl_table_set *tables,
                                      struct pfl_page *page, struct pfl_recorded *out);
void pfl_recorded_free(struct pfl_recorded *recorded);

/** The function that a region is shown as. */
MUST_USE pfl_error *pfl_recorded_region(struct pfl_recorded *recorded, pfl_name name, uint32_t *function);
/** A function with its name and module as the page knows them. */
struct pfl_function pfl_recorded_function(struct pfl_recorded *recorded, uint32_t function);

// selection.c

/** Embeds the profile, and adds the cards that show its load and its flame graph. It uses up the tree and the runs. */
MUST_USE pfl_error *pfl_add_selection(struct pfl_recorded *recorded);

// timed_tracks.c

/** Chooses the tracks of samples or of regions that the time line gets. Call it before the scan. */
MUST_USE pfl_error *pfl_choose_timed_tracks(struct pfl_recorded *recorded);
/** May be called from several threads, for different tracks. */
MUST_USE pfl_error *pfl_take_timed_slices(struct pfl_recorded *recorded, const struct pfl_batch *slices);
/** Scans the tracks that stay out of the sums, such as the streams of a GPU, for the time line alone. */
MUST_USE pfl_error *pfl_take_tracks_aside(struct pfl_recorded *recorded);
/** The first track that it adds gets `heading`. */
MUST_USE pfl_error *pfl_add_timed_tracks(struct pfl_recorded *recorded, struct pfl_block *timeline,
                                         struct pfl_str heading);
