// What the pictures of a source need beyond its computed tables: when things ran, and on which track.
#pragma once

#include "subjects/pages.h"
#include "table/functions.h"
#include "table/tree.h"

/** The cost of one track on one node of the call tree. */
struct pfl_track_weight {
    uint32_t node, track;
    pfl_name metric; /**< 0 for slices. */
    int64_t weight;
    int64_t time; /**< Only for samples. */
};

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

    struct pfl_functions functions;
    VEC(uint32_t) regions; /**< By name: its function, or 0. */
    VEC(pfl_name) shown;   /**< By name of the source: its name in the page, or 0. */
    struct pfl_tree tree;  /**< Of all tracks and metrics, labelled with functions, and laid out. */
    uint32_t *parents;     /**< By place: that of its parent. */
    uint32_t *labels;      /**< By node. */
    VEC(struct pfl_track_weight) weights;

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

// flame_graphs.c

/** Adds the variants of one metric: upright and inverted, for all tracks and for each of the busiest. */
MUST_USE pfl_error *pfl_add_flame_graphs(struct pfl_recorded *recorded, struct summary_row metric);
/** Adds who calls whom to a table of functions. */
MUST_USE pfl_error *pfl_add_calls(struct pfl_recorded *recorded, struct summary_row metric, struct pfl_block *table);

// timed_tracks.c

/** Chooses the tracks of samples or of regions that the time line gets. Call it before the scan. */
MUST_USE pfl_error *pfl_choose_timed_tracks(struct pfl_recorded *recorded);
/** May be called from several threads, for different tracks. */
MUST_USE pfl_error *pfl_take_timed_slices(struct pfl_recorded *recorded, const struct pfl_batch *slices);
/** The first track that it adds gets `heading`. */
MUST_USE pfl_error *pfl_add_timed_tracks(struct pfl_recorded *recorded, struct pfl_block *timeline,
                                         struct pfl_str heading, int64_t shift);
