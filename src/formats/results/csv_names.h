// What the name of a CSV's column, or of a metric in its column `metric`, says about the values.
#pragma once

#include "formats/results/parsed_file.h"

enum pfl_csv_kind {
    PFL_CSV_MEASURE,     /**< A time, a rate, memory or another cost. */
    PFL_CSV_UNKNOWN,     /**< Its name and unit say nothing. */
    PFL_CSV_WORKLOAD,    /**< A parameter of what is run, such as `size` or `threads`. */
    PFL_CSV_VARIANT,     /**< A parameter of how it is run, such as `compiler`. */
    PFL_CSV_COUNT,       /**< How often it was run, such as `iterations`. */
    PFL_CSV_SPREAD,      /**< Such as `stddev`. */
    PFL_CSV_BOOKKEEPING, /**< Such as `timestamp` or `seed`. */
    PFL_CSV_REMARK,      /**< Such as `host` or `comment`. */
};

enum pfl_csv_kind pfl_csv_kind_of(struct pfl_str name, struct pfl_str unit);

/** The name less the "Param: ", "param:" or "parameter_" that harnesses put before a parameter's. */
struct pfl_str pfl_csv_parameter_name(struct pfl_str name);

/** Whether a name says only what was measured, as `cpu_time` does, and `old_time` does not. */
bool pfl_csv_names_a_metric(struct pfl_str name, struct pfl_str unit);

/** Gives the unit in a heading, and cuts it off where the heading ends with it, as in "time (ms)" or "time_ms". */
struct pfl_str pfl_csv_take_unit(struct pfl_str *heading, bool min_is_least);

/** Chooses the baselines, and the metric that decides in each benchmark and configuration: none, if that is unclear. A
 * harness fixes it as `own`, which is else NULL. */
MUST_USE pfl_error *pfl_csv_choose_metrics(struct pfl_parsed_file *file, const char *own, bool has_set_length);

/** The names that the length of a test may have. With `has_set_length`, they do not decide. */
#define PFL_CSV_LENGTHS "duration elapsed runtime"
