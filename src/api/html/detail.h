// What a page shows of one source beyond its computed tables: call trees for each track, and lanes of the time line.
#pragma once

#include "api/html/parts.h"
#include "output/spans.h"
#include "table/functions.h"
#include "table/tree.h"

/** The cost of one track on one node of the call tree. */
struct pfl_weight {
    uint32_t node, track;
    pfl_name metric; /**< 0 for slices. */
    int64_t weight;
    int64_t time; /**< Only for samples. */
};

enum pfl_lane_kind { PFL_LANE_SAMPLES, PFL_LANE_REGIONS, PFL_LANE_SPANS, PFL_LANE_TASK, PFL_LANE_CRITICAL };

/** The runs of a lane of samples are named by function, those of a task by track, and the others from the dictionary.
 */
struct pfl_lane {
    enum pfl_lane_kind kind;
    uint32_t track;
    pfl_name name; /**< The category of spans, or the task. */
    struct pfl_spans strip;
};

struct pfl_detail {
    struct pfl_source *source;
    const struct pfl_table_set *tables; /**< Its computed tables. */
    size_t parts;                       /**< Among how many sources the page's room is shared. */
    int64_t shift;                      /**< As in its clock. */
    bool demangle;

    struct pfl_functions functions;
    VEC(uint32_t) regions;      /**< By name: its function, or 0. */
    VEC(uint32_t) shown;        /**< By function: its index in `listed` plus one. */
    VEC(uint32_t) listed;       /**< The functions that the page refers to, in the order of their first mention. */
    VEC(struct pfl_node) nodes; /**< The call tree of all tracks and metrics, labelled with functions. */
    struct pfl_map node_index;
    VEC(struct pfl_weight) weights;

    VEC(struct pfl_lane) lanes;
    struct pfl_map lane_index;
    size_t most_lanes, lanes_left_out;
};

MUST_USE pfl_error *pfl_detail_region(struct pfl_detail *detail, pfl_name name, uint32_t *function);
/** The number by which the page knows a function. */
MUST_USE pfl_error *pfl_detail_mention(struct pfl_detail *detail, uint32_t function, uint32_t *out);

/** Chooses the tracks that get a lane of samples or of regions. Call it before the scan. */
MUST_USE pfl_error *pfl_lanes_choose(struct pfl_detail *detail);
/** May be called from several threads, for different tracks. */
MUST_USE pfl_error *pfl_lanes_take_slices(struct pfl_detail *detail, const struct pfl_batch *slices);
/** Adds the member `lanes`. */
MUST_USE pfl_error *pfl_html_put_lanes(struct pfl_buffer *json, struct pfl_detail *detail);

/** Adds the member `profiles`: for each metric, the flame graphs and who calls whom. */
MUST_USE pfl_error *pfl_html_put_profiles(struct pfl_buffer *json, struct pfl_detail *detail);
