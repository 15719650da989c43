// The tables that list what there is, and not what was measured.
#pragma once

#include "table/batch.h"

// clang-format off

#define PFL_LISTING_TABLES(T) \
    T(contents, COMPUTED, "The tables that a source fills.") \
    T(symbols, REPORTED, "What `perfloom symbolize` gives: the innermost function first. It has no `source`.") \
    T(columns, REPORTED, "The columns of every table. `perfloom table --list` gives it.")

#define PFL_COLUMNS_symbols(X, t) \
    X(t, address, ADDRESS, "As it was asked for.") \
    X(t, inline_depth, ID, "As in `frames`.") \
    X(t, function, TEXT, "Null if no symbol covers the address.") \
    X(t, file, TEXT, "Source file.") \
    X(t, line, ID, "Source line.")

#define PFL_COLUMNS_contents(X, t) \
    X(t, table, TEXT, "The table's name.") \
    X(t, rows, COUNT, "How many rows it has; null for a computed table.") \
    X(t, columns, TEXT, "Its columns, separated by commas.")

#define PFL_COLUMNS_columns(X, t) \
    X(t, table, TEXT, "The table's name.") \
    X(t, column, TEXT, "The column's name; null in the row that describes the table.") \
    X(t, type, TEXT, "Its Arrow type.") \
    X(t, unit, TEXT, "Its unit, if it is fixed.") \
    X(t, description, TEXT, "What it means.")

// clang-format on

PFL_LISTING_TABLES(PFL_DECLARE_TABLE)

extern const struct pfl_table_definition pfl_listing_tables[];
