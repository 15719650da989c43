// Numbers as spreadsheets print them: with a decimal point or a decimal comma, and perhaps in groups of thousands.
#pragma once

#include "base/common.h"

enum { PFL_DECIMAL_POINT = 1, PFL_DECIMAL_COMMA = 2 };

struct pfl_csv_cell {
    double with_point, with_comma; /**< Its number with each decimal mark, or NaN. */
    bool has_point;
    struct pfl_str unit;
    const char *unclear_time; /**< Why a cell such as 1:30 is not read, or NULL. */
};

/**
 * Reads a number, which a known unit may follow, or a time such as 1m30.5s or 1:30.50. One that may be a time of day,
 * such as 14:03:22, is read only if its column `holds_durations`.
 */
struct pfl_csv_cell pfl_csv_read_cell(struct pfl_str field, bool holds_durations);

/** The decimal marks with which a cell is a number: none, one, or both. */
unsigned pfl_csv_cell_marks(struct pfl_csv_cell cell);

/**
 * NaN if the cell is no number, or could be either of two, as 1,500 can. That is settled by `proven`, the marks that
 * other fields of its file can only be read with; or without those, by what is usual with this `separator`.
 */
double pfl_csv_number(struct pfl_csv_cell cell, unsigned proven, char separator);

/** Whether a field is what stands where a number could not be had, such as n/a or #DIV/0!. */
bool pfl_csv_is_placeholder(struct pfl_str field);
