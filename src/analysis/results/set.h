// The measurements and profiles of one source, or of one side of a comparison, gathered by name.
#pragma once

#include "base/vec.h"
#include "table/batch.h"

/** One run of `bench`: the mean of the values that it gave. */
struct pfl_round {
    int64_t round;
    size_t turn, count;
    double value;
};

/** A series. Its text belongs to the set. */
struct pfl_result {
    struct benchmark_series_row about;
    VEC(double) values;           /**< Sorted once the set is settled. */
    VEC(struct pfl_round) rounds; /**< Of interleaved runs only; then in their order. */
    int64_t failed, failed_round;
    bool has_other_unit; /**< Some values were left out, since their unit could not be converted. */
};

struct pfl_round_cost {
    struct pfl_str name, module;
    uint32_t run;
    double self;
};

/** The profiles of one benchmark, configuration and metric. */
struct pfl_profiles {
    struct pfl_str benchmark, config, metric, unit;
    VEC(struct pfl_round_cost) costs;
    VEC(int64_t) rounds; /**< One for each run. */
    bool decides;        /**< It is the first metric of some recording. */
};

struct pfl_result_set {
    struct pfl_dict names;
    VEC(struct pfl_result) results;
    VEC(struct pfl_profiles) profiles;
    struct pfl_map result_index, profile_index;
    struct pfl_map deciding; /**< The first deciding series of each benchmark and configuration. */
};

void pfl_result_set_init(struct pfl_result_set *set);
void pfl_result_set_free(struct pfl_result_set *set);

/** Makes `*text` a copy that the set owns. */
MUST_USE pfl_error *pfl_result_set_keep(struct pfl_result_set *set, struct pfl_str *text);

/** Finds a series by its names, or adds it. */
MUST_USE pfl_error *pfl_result_set_series(struct pfl_result_set *set, struct benchmark_series_row about, size_t *out);
/** The same for profiles. The pointer lasts until the next are added. */
MUST_USE pfl_error *pfl_result_set_profiles(struct pfl_result_set *set, struct pfl_profiles names,
                                            struct pfl_profiles **out);

/** Adds the tables `benchmark_series`, `measurements` and `benchmark_profiles` of a source. */
MUST_USE pfl_error *pfl_result_set_add(struct pfl_result_set *set, const struct pfl_table_set *tables);
/** Follows the last addition. */
MUST_USE pfl_error *pfl_result_set_settle(struct pfl_result_set *set);

/** NULL if there is none. Without a `metric`, the series that decides. */
struct pfl_result *pfl_find_result(struct pfl_result_set *set, struct pfl_str benchmark, struct pfl_str config,
                                   struct pfl_str metric);
const struct pfl_profiles *pfl_find_profiles(struct pfl_result_set *set, struct pfl_str benchmark,
                                             struct pfl_str config, struct pfl_str metric);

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
