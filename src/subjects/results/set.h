// The measurements and profiles of one source, or of one side of a comparison, gathered by name.
#pragma once

#include "base/vec.h"
#include "subjects/results/criteria.h"
#include "subjects/results/runs.h"
#include "table/batch.h"
#include "table/schemas/benchmarks.h"

/** One run of `bench`: the mean of the values that it gave. */
struct pfl_round {
    int64_t round;
    size_t order, count;
    double value;
};

/** One benchmark in one configuration. It has a series for each metric. */
struct pfl_result_cell {
    struct pfl_str benchmark, config, identity;
    struct pfl_str format;       /**< Of the first file that has it. */
    struct pfl_str left_running; /**< By any of its runs. */
    uint32_t deciding;           /**< The first series that decides, or PFL_NONE. */
    bool is_gated;               /**< Its file gates some metric against a baseline. */
    bool has_choice;             /**< Its file says which metric decides. */
    bool failed;                 /**< In any run and metric. Known once the set is finished. */
};

/** A series. Its text belongs to the set. */
struct pfl_result {
    struct benchmark_series_row about;
    uint32_t cell;
    pfl_values values;            /**< Sorted once the set is finished. */
    VEC(double) file_medians;     /**< One for each file that has a figure. Sorted likewise. */
    VEC(struct pfl_round) rounds; /**< Of interleaved runs only; then in their order. */
    int64_t failed, failed_round;
    bool has_other_unit; /**< Some values were left out, since their unit could not be converted. */
};

struct pfl_round_cost {
    struct pfl_str name, module;
    uint32_t run;
    double self;
};

/** Whether a cost is of code that has no name. */
bool pfl_is_unnamed(struct pfl_round_cost cost);

/** The profiles of one benchmark, configuration and metric. */
struct pfl_profiles {
    struct pfl_str benchmark, config, metric, unit;
    VEC(struct pfl_round_cost) costs;
    VEC(int64_t) rounds; /**< One for each run. */
    bool decides;        /**< It is the first metric of some recording. */
};

struct pfl_result_set {
    struct pfl_criteria criteria; /**< Applied to each series as it is added. */
    struct pfl_dict names;
    VEC(struct pfl_result_cell) cells;
    VEC(struct pfl_result) results;
    VEC(struct pfl_profiles) profiles;
    struct pfl_map cells_by_identity, cells_by_name, result_index, profile_index;
};

void pfl_result_set_init(struct pfl_result_set *set, struct pfl_criteria criteria);
void pfl_result_set_free(struct pfl_result_set *set);

/** Makes `*text` a copy that the set owns. */
MUST_USE pfl_error *pfl_result_set_keep(struct pfl_result_set *set, struct pfl_str *text);

/** Finds a series by its identity, or by its names if it has none, or adds it. */
MUST_USE pfl_error *pfl_result_set_series(struct pfl_result_set *set, struct benchmark_series_row about, size_t *out);
/** The same for profiles. The pointer lasts until the next are added. */
MUST_USE pfl_error *pfl_result_set_profiles(struct pfl_result_set *set, struct pfl_profiles names,
                                            struct pfl_profiles **out);

/**
 * Adds the tables `benchmark_series`, `measurements` and `benchmark_profiles` of a source. A `program` with an address
 * becomes a part of the identity of each series that has none.
 */
MUST_USE pfl_error *pfl_result_set_add(struct pfl_result_set *set, const struct pfl_table_set *tables,
                                       struct pfl_str program);
/** Follows the last addition. Cells that share their names are then called by their identities. */
MUST_USE pfl_error *pfl_result_set_finish(struct pfl_result_set *set);
/** Follows a change to the names of cells: passes them on to their series. */
MUST_USE pfl_error *pfl_result_set_rename(struct pfl_result_set *set);

// These give NULL if there is none.

struct pfl_result_cell *pfl_cell_named(struct pfl_result_set *set, struct pfl_str benchmark, struct pfl_str config);
struct pfl_result_cell *pfl_cell_identified(struct pfl_result_set *set, struct pfl_str identity);
/** Without a `metric`, the series that decides. `cell` may be NULL. */
struct pfl_result *pfl_find_result(struct pfl_result_set *set, const struct pfl_result_cell *cell,
                                   struct pfl_str metric);
const struct pfl_profiles *pfl_find_profiles(struct pfl_result_set *set, struct pfl_str benchmark,
                                             struct pfl_str config, struct pfl_str metric);

/** Whether neither its file nor --gate says which of its metrics decides. */
static inline bool pfl_cell_is_unclear(const struct pfl_result_cell *cell)
{
    return !cell->has_choice && cell->deciding == PFL_NONE;
}

/** The median of its values, or else the one that its file states. */
double pfl_result_median(const struct pfl_result *result);

/** Fills the table `benchmarks`. */
MUST_USE pfl_error *pfl_result_set_list(const struct pfl_result_set *set, struct pfl_batch *out);

/** The value of a key of `metadata`. It has no address if there is none. */
struct pfl_str pfl_metadata_value(const struct pfl_table_set *tables, const char *key);

static inline bool pfl_is_interleaved(const struct pfl_table_set *tables)
{
    return pfl_str_is(pfl_metadata_value(tables, "design"), "interleaved") &&
           pfl_metadata_value(tables, "perfloom_results").at;
}
