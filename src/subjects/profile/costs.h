// Where the time went: collects samples and slices, then gives `profile` and the tables around it, metric by metric.
#pragma once

#include "engine/study.h"
#include "import/path_sums.h"
#include "import/slices.h"
#include "table/functions.h"
#include "table/paths.h"

/** The nodes that every tree of stacks starts with are labelled with the functions that every source has. Stack N is
 * the node PFL_FIRST_STACK + N. */
enum { PFL_FIRST_STACK = PFL_FIRST_FUNCTION };

struct pfl_function_cost {
    struct pfl_cost self, total;
};

/** Adds a place to a sum, in depth-first order. A call within an earlier one of that sum is already in its total. */
static inline void pfl_charge_place(const struct pfl_tree *tree, uint32_t place, uint32_t *counted_up_to,
                                    struct pfl_function_cost *sum)
{
    uint32_t end = tree->ends[place], from = MIN(MAX(place, *counted_up_to), end);
    *counted_up_to = MAX(*counted_up_to, end);
    pfl_add_cost(&sum->self, pfl_tree_self(tree, place));
    pfl_add_cost(&sum->total, pfl_tree_range(tree, from, end));
}

/** The samples of one metric on one stack. */
struct pfl_stack_cost {
    uint32_t node;
    pfl_name metric;
    struct pfl_cost cost;
};

struct pfl_track_cost {
    uint32_t track;
    pfl_name metric; /**< 0 for slices. */
    struct pfl_cost cost;
    int64_t in_mpi, first, last;
};

typedef VEC(struct pfl_track_cost) pfl_track_costs;

/** The samples of one metric with one set of labels. */
struct pfl_label_cost {
    pfl_name labels, metric;
    struct pfl_cost cost;
};

/** All of these are sums, so it does not matter which partitions a worker gets. */
struct pfl_cost_worker {
    pfl_name first_metric;
    VEC(struct pfl_cost) first_costs; /**< Of the first metric met, by node. Most recordings have no other. */
    struct pfl_map other_index;
    VEC(struct pfl_stack_cost) other_costs;
    VEC(struct pfl_function_cost) region_costs; /**< By name. */
    pfl_paths paths;                            /**< Of the partition under way. */
    struct pfl_map track_index;
    pfl_track_costs track_costs;
    struct pfl_map label_index;
    VEC(struct pfl_label_cost) label_costs;
};

struct pfl_costs {
    struct pfl_study *study;
    bool with_regions, with_tracks, with_paths, with_frames, with_labels;
    pfl_name mpi;
    VEC(bool) mpi_names; /**< By name, up to the last that is an MPI function. Some tracers give those no paradigm. */

    struct pfl_functions functions;
    struct pfl_batch frames; /**< Kept only `with_frames`. */
    uint32_t *node_frames;   /**< The same; by node of the stacks. */
    struct pfl_tree stacks;  /**< Labelled with frames until the scan is over. */
    struct pfl_batch binaries;

    struct pfl_tree paths; /**< The call paths of all tracks, merged. Labelled with names until then. */

    struct pfl_threads *threads; /**< Set if the source tells when threads waited, and that is wanted. */
    struct pfl_cost_worker *workers;
    struct pfl_sum_sink sums;
    struct pfl_path_sum_sink path_sums;
    struct pfl_rank_costs *rank; /**< Set if the source is one rank's, and ranks are to be combined. */
};

/** One metric, weighed. */
struct pfl_metric_costs {
    const struct pfl_costs *costs;
    struct pfl_str name, unit;
    pfl_name code; /**< 0 for slices. */
    bool off_cpu;
    struct pfl_cost whole;
    const struct pfl_function_cost *functions;
    const struct pfl_tree *tree; /**< For slices, empty unless `with_paths`. */
    struct pfl_cost unfiltered;  /**< `whole` without --focus, --ignore and --hide. Shares are of this. */
    bool is_first;               /**< Of those that have any cost, and so the one that a page shows. */
};

/** Whether the samples of an event count for a metric: its own, or for `wall` those of its two parts. */
static inline bool pfl_counts_for(const struct pfl_source *source, pfl_name event, pfl_name metric)
{
    return event == metric ||
           (event && metric == source->wall && (event == source->wall_parts[0] || event == source->wall_parts[1]));
}

MUST_USE pfl_error *pfl_costs_take(void *state, unsigned worker, const struct pfl_batch *batch);
MUST_USE pfl_error *pfl_costs_take_sums(void *state, unsigned worker, const struct pfl_slice_sum *sums, size_t count);
MUST_USE pfl_error *pfl_costs_take_path_sums(void *state, unsigned worker, const struct pfl_path_sums *sums);
MUST_USE pfl_error *pfl_costs_commit(void *state, unsigned worker);

/** Orders functions by name, then by module, so that ties never depend on timing. */
int pfl_function_order(const struct pfl_costs *costs, uint32_t a, uint32_t b);

/** The name of a track's process. */
static inline pfl_name pfl_program_of(struct tracks_row track)
{
    return track.process ? track.process : track.name;
}

/** The busiest first. */
MUST_USE pfl_error *pfl_gather_tracks(const struct pfl_metric_costs *metric, pfl_track_costs *out);

MUST_USE pfl_error *pfl_list_profile(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_mpi_profile(const struct pfl_metric_costs *metric);
/** Adds to `summary` and `track_profile`. */
MUST_USE pfl_error *pfl_list_tracks(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_off_cpu(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_hot_path(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_call_tree(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_callers(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_callees(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_lines(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_source_lines(const struct pfl_metric_costs *metric);
MUST_USE pfl_error *pfl_list_instructions(const struct pfl_metric_costs *metric);

/** For the recordings of an MPI job's processes. See `struct pfl_analysis`. */
MUST_USE pfl_error *pfl_keep_rank_costs(const struct pfl_metric_costs *metric, struct pfl_rank_costs **out);
void pfl_rank_costs_destroy(struct pfl_rank_costs *rank);
MUST_USE pfl_error *pfl_combine_rank(void **combined, void *state);
MUST_USE pfl_error *pfl_conclude_ranks(void *combined, struct pfl_table_set *out);
void pfl_destroy_ranks(void *combined);

/** Adds findings. Call it for each metric that has any cost, or else call the second. */
MUST_USE pfl_error *pfl_examine_metric(const struct pfl_metric_costs *metric, bool first);
MUST_USE pfl_error *pfl_examine_nothing(struct pfl_study *study);
MUST_USE pfl_error *pfl_examine_python(const struct pfl_metric_costs *metric);
