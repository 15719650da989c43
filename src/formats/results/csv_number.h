// Numbers as spreadsheets print them: with a decimal point or a decimal comma, and perhaps in groups of thousands.
#pragma once

#include "base/common.h"

enum { PFL_DECIMAL_POINT = 1, PFL_DECIMAL_COMMA = 2 };

/** The decimal marks with which a field is a number: none, one, or both. */
unsigned pfl_csv_marks(struct pfl_str field);

/**
 * NaN if the field is no number, or could be either of two, as 1,500 can. That is settled by `proven`, the marks that
 * other fields of its file can only be read with; or without those, by what is usual with this `separator`.
 */
double pfl_csv_number(struct pfl_str field, unsigned proven, char separator);

/** Whether a field is what stands where a number could not be had, such as n/a or #DIV/0!. */
bool pfl_csv_is_stand_in(struct pfl_str field);
