// Keeps the rows of a CSV apart that were measured with different parameters.
#pragma once

#include "formats/results/csv_columns.h"

/** The cells of one column, in the rows of one benchmark, configuration and metric. */
struct pfl_csv_sequence {
    uint32_t column;
    pfl_name benchmark, last;
    size_t rows, distinct, run, first_run; /**< A run is of equal cells in a row. */
};

struct pfl_csv_parameters {
    const struct pfl_csv_header *header;
    struct pfl_csv_columns *columns;
    uint32_t order[PFL_MOST_CSV_COLUMNS]; /**< The columns that are or may be parameters, by name. */
    size_t count;
    struct pfl_dict texts;
    struct pfl_buffer text;
    struct pfl_map sequence_index, successors, varying;
    VEC(struct pfl_csv_sequence) sequences;
};

/** For a zeroed one, once the columns are classified. With a `count` of 0, rows need not be tracked. */
void pfl_csv_parameters_init(struct pfl_csv_parameters *parameters, const struct pfl_csv_header *header,
                             struct pfl_csv_columns *columns);
void pfl_csv_parameters_free(struct pfl_csv_parameters *parameters);

MUST_USE pfl_error *pfl_csv_track_parameters(struct pfl_csv_parameters *parameters, const struct pfl_csv_fields *row,
                                             struct pfl_series_names names);
/** After the last row. A column that may be a parameter is one if it was set as by a loop, with repeats. */
MUST_USE pfl_error *pfl_csv_choose_parameters(struct pfl_csv_parameters *parameters);

/** Appends "/NAME=VALUE" for each parameter that varies in the benchmark; for its `identity`, also for a fixed
 * workload. */
void pfl_csv_put_parameters(struct pfl_csv_parameters *parameters, const struct pfl_csv_fields *row,
                            struct pfl_str benchmark, bool identity, struct pfl_buffer *out);
