// The call paths of one track, as a scan delivers them, on their way into a tree that merges those of all tracks.
#pragma once

#include "table/batch.h"
#include "table/tree.h"

struct pfl_track_path {
    uint32_t parent; /**< Another path of the track, or PFL_NONE. */
    uint32_t label;  /**< The region's name. It may be replaced before the merge. */
    uint32_t node;   /**< Set by the merge. */
    int64_t self;
};

/** Indexed by `call_paths.path`. A zeroed one is empty; set `count` to 0 between tracks, and free `at` at the end. */
typedef VEC(struct pfl_track_path) pfl_paths;

/** Takes a batch of one track's `call_paths`, or of its `slices` with the columns `path` and `self`. */
MUST_USE pfl_error *pfl_paths_take(pfl_paths *paths, const struct pfl_batch *batch);
/** Finds or adds each path's node, and adds the path's self time to the node's weight. */
MUST_USE pfl_error *pfl_paths_merge(pfl_paths *paths, struct pfl_tree *tree);
