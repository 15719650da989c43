// The fields of a CSV line, and what a table of measurements says with its header.
#pragma once

#include "formats/results/parsed_file.h"

enum { PFL_MOST_CSV_COLUMNS = 256 };

enum pfl_csv_role {
    PFL_CSV_BENCHMARK,
    PFL_CSV_CONFIG,
    PFL_CSV_METRIC,
    PFL_CSV_UNIT,
    PFL_CSV_ROUND,
    PFL_CSV_OK,
    PFL_CSV_VALUE,
    PFL_CSV_DATE,
    PFL_CSV_IGNORED,
    PFL_CSV_OTHER,
};

struct pfl_csv_fields {
    struct pfl_str at[PFL_MOST_CSV_COLUMNS];
    size_t count;
};

/** It has no address if there is no such column. */
static inline struct pfl_str pfl_csv_field(const struct pfl_csv_fields *row, uint32_t column)
{
    return column < row->count ? row->at[column] : (struct pfl_str){0};
}

/** Splits a line, and undoes its quotes in place. False if one is not closed, or there are too many fields. */
bool pfl_csv_split(struct pfl_str line, char separator, struct pfl_csv_fields *out);

struct pfl_csv_header {
    char separator;
    struct pfl_csv_fields names; /**< Less a unit such as "(ms)" or "_ms". */
    struct pfl_str units[PFL_MOST_CSV_COLUMNS];
    enum pfl_csv_role roles[PFL_MOST_CSV_COLUMNS];
    bool holds_durations[PFL_MOST_CSV_COLUMNS]; /**< By its name, 14:03:22 is no time of day in this column. */
    uint32_t columns[PFL_CSV_OTHER + 1];        /**< The first of each role, or PFL_NONE. */
    bool is_recognised;                         /**< A column is named as few but tables of measurements name one. */
    enum { PFL_CSV_NO_HARNESS, PFL_CSV_GOOGLE, PFL_CSV_JMH, PFL_CSV_SUMMARY } harness;
    uint32_t count, median, failure, message; /**< Columns of a harness, or PFL_NONE. */
};

/** Takes lines up to the header, which may follow a title. With `any`, it need not be recognised. */
bool pfl_csv_take_header(struct pfl_lines *lines, bool any, struct pfl_csv_header *out);

/** Parses a whole table, whichever tool wrote it. */
MUST_USE pfl_error *pfl_csv_parse(struct pfl_parsed_file *file);
