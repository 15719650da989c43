// What the analyses of traces share: the call paths of all tracks as one tree, spans of time, and names of regions.
#pragma once

#include "engine/study.h"
#include "table/tree.h"

/** The `call_paths` of one track, labelled with names. Once merged, each `parent` is the path's own node instead. */
typedef VEC(struct pfl_node) pfl_track_paths;

MUST_USE pfl_error *pfl_track_paths_take(pfl_track_paths *paths, const struct pfl_batch *batch);
/** The root of the tree stands for time outside all regions, and exists after this even if there is no path. */
MUST_USE pfl_error *pfl_merge_paths(struct pfl_tree *merged, pfl_track_paths *paths);

#define PFL_NO_PERIOD ((struct pfl_period){INT64_MAX, INT64_MIN})

static inline int64_t pfl_period_length(struct pfl_period period)
{
    return period.from < period.to ? period.to - period.from : 0;
}

static inline struct pfl_period pfl_period_union(struct pfl_period a, struct pfl_period b)
{
    return (struct pfl_period){MIN(a.from, b.from), MAX(a.to, b.to)};
}

static inline struct pfl_period pfl_period_overlap(struct pfl_period a, struct pfl_period b)
{
    return (struct pfl_period){MAX(a.from, b.from), MIN(a.to, b.to)};
}

#define PFL_PERIOD_COLUMNS (PFL_BIT(slices_track) | PFL_BIT(slices_start) | PFL_BIT(slices_duration))

/** From the first entry to the last exit in a batch of one track's slices. */
struct pfl_period pfl_period_of_slices(const struct pfl_batch *batch);

static inline struct pfl_period pfl_window(const struct pfl_study *study)
{
    return (struct pfl_period){study->filter->from, study->filter->to};
}

static inline bool pfl_is_shown(const struct pfl_study *study, uint32_t track, int64_t time)
{
    return pfl_filter_keeps_track(study->filter, track) && pfl_filter_keeps_time(study->filter, time);
}

static inline int64_t pfl_rank_of(const struct pfl_study *study, uint32_t track)
{
    return track == PFL_NONE ? PFL_NULL_I64 : tracks_of(study->source->held.of[TABLE_tracks]).rank[track];
}

/** A region's name as the study's tables give it. It lives as long as the source. */
MUST_USE pfl_error *pfl_region_text(const struct pfl_study *study, pfl_name name, struct pfl_str *out);

/** Appends the regions from the outermost to this node's, separated by `;`. */
MUST_USE pfl_error *pfl_put_call_path(struct pfl_buffer *out, const struct pfl_study *study,
                                      const struct pfl_tree *tree, uint32_t node);

static inline int pfl_name_order(const struct pfl_study *study, pfl_name a, pfl_name b)
{
    return pfl_str_order(pfl_dict_str(&study->source->names, a), pfl_dict_str(&study->source->names, b));
}
