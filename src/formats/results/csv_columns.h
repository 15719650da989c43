// What a CSV's columns are for, as told by their names and by all their cells.
#pragma once

#include "base/units.h"
#include "formats/results/csv_header.h"
#include "formats/results/csv_names.h"

enum pfl_csv_use {
    PFL_CSV_UNUSED,
    PFL_CSV_HOLDS_VALUES,
    PFL_CSV_NAMES_BENCHMARK, /**< Only where no column is the benchmark's. */
    PFL_CSV_PARAMETER,
};

struct pfl_csv_column {
    enum pfl_csv_use use;
    enum pfl_csv_kind kind;
    enum pfl_quantity quantity;
    bool may_be_parameter; /**< Only the order of its cells can tell. */
    uint32_t unit_column;  /**< Or PFL_NONE. */
    struct pfl_str unit;   /**< The first that a cell has. */

    size_t numbers, words, near_numbers, dates;
    unsigned proven_marks;
    double first, last;
    bool varies, falls;
    bool is_uneven; /**< Some number is not what a timer of whole seconds would be set to. */
};

struct pfl_csv_columns {
    struct pfl_csv_column at[PFL_MOST_CSV_COLUMNS];
    unsigned proven_marks;
    bool has_set_length; /**< One of PFL_CSV_LENGTHS says for how long a rate was measured. */
    bool are_metrics;    /**< Else the columns of values are configurations. */
};

/** Takes note of a row's cells. Units are kept in `names`. */
MUST_USE pfl_error *pfl_csv_count_cells(struct pfl_csv_columns *columns, const struct pfl_csv_header *header,
                                        const struct pfl_csv_fields *row, struct pfl_dict *names);
/** Gives each column its use, after the last row. */
void pfl_csv_classify_columns(struct pfl_csv_columns *columns, const struct pfl_csv_header *header);

/** The unit of a value: that in its cell, or else in its heading or its row. */
struct pfl_str pfl_csv_unit_of(const struct pfl_csv_columns *columns, const struct pfl_csv_header *header,
                               const struct pfl_csv_fields *row, size_t column, struct pfl_str in_cell);
