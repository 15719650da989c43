// The pages of benchmark results and of comparisons, and the parts that they share.
#pragma once

#include "base/number.h"
#include "subjects/pages.h"
#include "subjects/results/tables.h"

struct pfl_compared_side {
    struct pfl_str name;
    const struct pfl_batch *benchmarks;
};

MUST_USE pfl_error *pfl_write_result_pages(const struct pfl_pages *pages, struct pfl_page *output);
MUST_USE pfl_error *pfl_write_comparison_page(struct pfl_compared_side baseline, struct pfl_compared_side candidate,
                                              const struct pfl_table_set *whole, unsigned top, struct pfl_page *output);

// Figures. Each is empty for NaN.

/** "26.7 ms", "1.50 MiB" or "12,345 ops/s" */
struct pfl_human pfl_human_value(double value, struct pfl_str unit);
/** The same with a sign. */
struct pfl_human pfl_human_difference(double value, struct pfl_str unit);
/** "+12.3%" */
struct pfl_human pfl_human_change(double change);
/** "12%" or "2.5%", without a sign unless it is negative. */
struct pfl_human pfl_human_share(double share);
/** "1.12" or "0.051" */
struct pfl_human pfl_human_ratio(double ratio);
/** "2024-05-31"; empty for null. */
struct pfl_human pfl_human_date(int64_t unix_ns);

/** Finds the rows of `benchmarks`, `comparison` or `history` by their names. */
struct pfl_row_index {
    struct pfl_dict names;
    struct pfl_map rows;
    VEC(struct pfl_str) benchmarks, configs, metrics; /**< The distinct ones, as they come. */
    struct pfl_map seen;
};

struct pfl_row_key {
    struct pfl_str benchmark, config, metric; /**< Without a metric, the row that decides. */
};

void pfl_row_index_init(struct pfl_row_index *index);
void pfl_row_index_free(struct pfl_row_index *index);
MUST_USE pfl_error *pfl_row_index_add(struct pfl_row_index *index, struct pfl_row_key key, bool decides, size_t row);
/** PFL_NONE if there is none. */
uint32_t pfl_row_index_find(struct pfl_row_index *index, struct pfl_row_key key);

struct pfl_results_page {
    const struct pfl_table_set *tables;
    struct pfl_row_index benchmarks, comparisons;
    bool of_two_sides;
    bool names_benchmarks, names_configs; /**< Whether they tell rows apart. */
    bool names_metrics;                   /**< Several decide. */
    size_t told;                          /**< The row of `comparison` that the leading sentence is about, plus one. */
    unsigned top;
    struct pfl_page *output;
    struct pfl_buffer text;
};

/** Free it after a failure too. */
MUST_USE pfl_error *pfl_results_page_init(struct pfl_results_page *page);
void pfl_results_page_free(struct pfl_results_page *page);

/** How many of `count` rows a list shows. */
size_t pfl_results_shown(const struct pfl_results_page *page, size_t count);
/** Says that a list goes on, if it does. */
void pfl_results_more(struct pfl_results_page *page, size_t count, const char *table);
/** Adds the columns that name a row. */
void pfl_results_name_columns(const struct pfl_results_page *page, struct pfl_grid *grid);
void pfl_results_name_cells(const struct pfl_results_page *page, struct pfl_grid *grid, struct pfl_row_key key);
/** The same names as one text, which lasts until the page's next. */
struct pfl_str pfl_results_name(struct pfl_results_page *page, struct pfl_row_key key);
/** Writes a grid after a blank line. A name that does not fit keeps the part that tells it from the others. */
MUST_USE pfl_error *pfl_results_put_grid(struct pfl_results_page *page, struct pfl_grid *grid);
/** The verdict, or why there is none. */
const char *pfl_verdict_words(struct comparison_row row);

// The parts of a page. Each starts with a blank line, unless it has nothing to show.

MUST_USE pfl_error *pfl_write_statistics(struct pfl_results_page *page);
MUST_USE pfl_error *pfl_write_failures(struct pfl_results_page *page, const struct pfl_batch *benchmarks,
                                       const char *side);
MUST_USE pfl_error *pfl_write_changes(struct pfl_results_page *page);
bool pfl_suits_matrix(const struct pfl_results_page *page);
MUST_USE pfl_error *pfl_write_matrix(struct pfl_results_page *page);
/** The one sentence that leads a page: the worst news, with its cause. */
MUST_USE pfl_error *pfl_write_verdict(struct pfl_results_page *page);
/** A sentence for each other change that matters, and its causes. */
MUST_USE pfl_error *pfl_write_conclusions(struct pfl_results_page *page);
MUST_USE pfl_error *pfl_write_history(const struct pfl_pages *pages, struct pfl_page *output);
