// The CSV files that benchmark harnesses write. Most of their rows are summaries of runs, and not runs.
#pragma once

#include "formats/results/csv_header.h"

/** If a header is that of a known harness, sets its `harness`, and gives its columns their meaning. */
void pfl_csv_detect_harness(struct pfl_csv_header *header);

/** What a harness means by a row. */
struct pfl_csv_meaning {
    enum { PFL_CSV_RUN, PFL_CSV_MEAN, PFL_CSV_MEDIAN, PFL_CSV_NO_RESULT } what;
    struct pfl_str benchmark, metric; /**< Without a `metric`, the column names it. */
    struct pfl_str count, median;     /**< Fields that go with a mean. */
    struct pfl_str failure;           /**< It has an address only if the run failed. */
};

/** The benchmark whose aggregates Google Benchmark is listing, and how many runs they are of. */
struct pfl_csv_aggregates {
    struct pfl_buffer benchmark;
    double runs;
};

/** Takes the rows in order. `ahead` is at the line after this row, and `aggregates` starts with NaN runs. */
struct pfl_csv_meaning pfl_csv_meaning_of(const struct pfl_csv_header *header, const struct pfl_csv_fields *row,
                                          struct pfl_lines ahead, struct pfl_csv_aggregates *aggregates);
