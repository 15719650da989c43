// A profile on its way into a sum, and the sum.
#pragma once

#include "engine/trace.h"
#include "import/loaded.h"
#include "table/functions.h"

/** A function that has a share of a profile, with its callees. */
struct pfl_function_share {
    pfl_name name;
    float share;
    uint32_t depth; /**< Of its outermost call. */
};

/** A cost on a stack. */
struct pfl_part_cost {
    uint32_t track, stack;
    pfl_name metric, labels;
    struct pfl_cost cost;
};

/** One profile, decoded. Its calls have become stacks. A zeroed one is empty. */
struct pfl_part {
    struct pfl_opened *opened;
    struct pfl_table_set rows; /**< `binaries`, and the tables that its calls need. */
    const struct pfl_batch *frames, *stacks;
    VEC(struct pfl_part_cost) costs;
    VEC(struct pfl_function_share) shares; /**< Of the leading metric. */
    struct pfl_cost whole;                 /**< Likewise. */
    int64_t draws; /**< The samples behind that, also where they are only estimated; 0 if it has no such noise. */
    struct metrics_row lead;
    int64_t duration;
    bool ends_in_unlocks; /**< It is a mutex profile, which has the metrics of a block profile. */
};

/** Reads `part->opened`. The filter of stacks is left to the sum. */
MUST_USE pfl_error *pfl_part_read(struct pfl_part *part, const struct pfl_job *job, struct pfl_losses *losses);
/** Keeps its memory for the next. */
void pfl_part_clear(struct pfl_part *part);
void pfl_part_free(struct pfl_part *part);

/** What is remembered of each profile. */
struct pfl_member {
    uint32_t number; /**< Of its source. */
    const char *path;
    struct pfl_cost whole;
    int64_t draws, duration;
    size_t first_share, share_count;
};

/** The state of a source with `summed`. */
struct pfl_sum {
    struct pfl_loaded loaded;
    VEC(struct pfl_member) members;
    VEC(struct pfl_function_share) shares;
    pfl_name lead;
    bool has_costs, ends_in_unlocks;

    // Until it is finished:
    struct pfl_trie stacks;
    struct pfl_map tracks, binaries;
    struct pfl_map named_frames;      /**< Those without a binary, by function, line and `places`. */
    struct pfl_map places;            /**< Numbers each module, file and depth of inlining. */
    struct pfl_map groups;            /**< Numbers each track, metric and set of labels. */
    struct pfl_part_cost first_group; /**< Most sums have no other. */
    VEC(struct pfl_cost) first_costs; /**< Its costs, by stack. */
    struct pfl_map cost_index;        /**< By group and stack. */
    VEC(struct pfl_part_cost) costs;  /**< Of the other groups. */
    VEC(uint32_t) names, frame_numbers, stack_numbers, hashes; /**< Of the part in hand. */
};

extern const struct pfl_reader pfl_sum_reader;

/** An empty sum for profiles like this one. Free it after a failure too. */
MUST_USE pfl_error *pfl_sum_create(const struct pfl_part *first, const struct pfl_job *job, struct pfl_source **out);
/** Accepts NULL. */
void pfl_sum_destroy(struct pfl_source *source);
/** Whether a profile has the format and the metrics of those in the sum, and like them is of a period or not. */
bool pfl_sum_takes(const struct pfl_source *source, const struct pfl_part *part);
MUST_USE pfl_error *pfl_sum_add(struct pfl_source *source, const struct pfl_part *part,
                                const struct pfl_losses *losses);
MUST_USE pfl_error *pfl_sum_finish(struct pfl_source *source);
