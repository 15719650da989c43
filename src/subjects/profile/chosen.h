// The function that an option such as --callers names, and the frames at which it has any cost.
#pragma once

#include "subjects/profile/costs.h"

/**
 * Marks, by function, those with any cost that are so named: in full, or else without their parameters, or else in
 * part. A part that fits several names marks none, and is refused if this is the metric that the only source shows.
 */
MUST_USE pfl_error *pfl_choose_functions(const struct pfl_metric_costs *metric, const char *name, bool **out);

/** A place in the tree of stacks, with its function and its frame. */
struct pfl_chosen_frame {
    uint32_t place, function;
    struct frames_row frame;
};

typedef VEC(struct pfl_chosen_frame) pfl_chosen_frames;

/** Lists the places that have any samples, depth first: those of the functions so named, or all if `name` is NULL. */
MUST_USE pfl_error *pfl_choose_frames(const struct pfl_metric_costs *metric, const char *name, pfl_chosen_frames *out);

/** The cost of a function on one source line. `number` is PFL_NONE if that is unknown. */
struct pfl_line_cost {
    uint32_t function, number, binary;
    pfl_name file;
    uint32_t counted_up_to;
    struct pfl_function_cost cost;
    uint64_t address; /**< Of any of its code. */
};

typedef VEC(struct pfl_line_cost) pfl_line_costs;

MUST_USE pfl_error *pfl_weigh_lines(const struct pfl_metric_costs *metric, const char *name, pfl_line_costs *out);
