// The parts that the pages of results, of a history and of a comparison are made of.
#pragma once

#include "base/number.h"
#include "subjects/pages.h"
#include "subjects/results/runs.h"
#include "subjects/results/tables.h"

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
/** A cell with such a value. It stands for a time in ns, so that rows of several units sort together. */
void pfl_grid_value(struct pfl_grid *grid, double value, struct pfl_str unit);
/** What turns a value into the unit of charts and cells: times are in ns. */
double pfl_chart_factor(struct pfl_str unit);
struct pfl_str pfl_chart_unit(struct pfl_str unit);
/** PFL_ALARM for a change for the worse, PFL_NOTICE for one for the better. */
enum pfl_style pfl_verdict_style(struct pfl_str verdict);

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
    size_t headline_row;                  /**< The row of `comparison` that the leading sentence is about, plus one. */
    unsigned top;
    struct pfl_page *output;
    struct pfl_buffer text;
};

/** Free it after a failure too. */
MUST_USE pfl_error *pfl_results_page_init(struct pfl_results_page *page);
void pfl_results_page_free(struct pfl_results_page *page);

/** How many of `count` rows a list shows. */
size_t pfl_results_shown(const struct pfl_results_page *page, size_t count);
/** Says that a list goes on, if it does. For a table, that is true of text only. */
void pfl_results_more(struct pfl_results_page *page, size_t count, const char *table, enum pfl_forms forms);
/** Starts the row of a table that is at this `place` in it, and tells whether to add its cells. */
bool pfl_results_row(struct pfl_results_page *page, struct pfl_grid *grid, size_t place, struct pfl_row_key key);
/** Adds the columns that name a row. */
void pfl_results_name_columns(const struct pfl_results_page *page, struct pfl_grid *grid);
void pfl_results_name_cells(const struct pfl_results_page *page, struct pfl_grid *grid, struct pfl_row_key key);
/** The same names as one text, which lasts until the page's next. */
struct pfl_str pfl_results_name(struct pfl_results_page *page, struct pfl_row_key key);
/** Adds a table in which a name that does not fit keeps the part that tells it from the others. */
void pfl_results_table(struct pfl_results_page *page, struct pfl_grid *grid, const struct pfl_card *card);
/** Whether a metric gets "slower" and "faster", and not "worse" and "better". */
bool pfl_is_speed(struct pfl_str metric, struct pfl_str unit);
/** The verdict, or why there is none. */
const char *pfl_verdict_words(struct comparison_row row);

// The parts of a page. Each starts with a blank line, unless it has nothing to show.

/** With a `side`, the table is extra, and a variant for that side of a comparison. */
MUST_USE pfl_error *pfl_write_statistics(struct pfl_results_page *page, const char *side);
MUST_USE pfl_error *pfl_write_failures(struct pfl_results_page *page, const struct pfl_batch *benchmarks,
                                       const char *side);
MUST_USE pfl_error *pfl_write_changes(struct pfl_results_page *page, bool extra);
bool pfl_suits_matrix(const struct pfl_results_page *page);
void pfl_write_matrix(struct pfl_results_page *page);
/** The one sentence that leads a page: the worst news, with its cause. */
MUST_USE pfl_error *pfl_write_verdict(struct pfl_results_page *page);
/** A sentence for each other change that matters, and its causes. */
MUST_USE pfl_error *pfl_write_conclusions(struct pfl_results_page *page);
/** Files that are too `few` for a history get only its charts. */
MUST_USE pfl_error *pfl_write_history(const struct pfl_pages *pages, bool few, struct pfl_page *output);

// Pictures. They follow the tables, and keep the rows that those show.

MUST_USE pfl_error *pfl_draw_changes(struct pfl_results_page *page);
/** The median of each benchmark in each configuration, where the page has no matrix. */
void pfl_draw_configurations(struct pfl_results_page *page);

struct pfl_drawn_side {
    const char *name; /**< NULL if there is only one. */
    const struct pfl_batch *benchmarks;
    const struct pfl_runs *runs;
};

/** The last side is the candidate. The page's room is shared among so many `parts`. */
MUST_USE pfl_error *pfl_draw_runs(struct pfl_results_page *page, const struct pfl_drawn_side *sides, size_t count,
                                  size_t parts);
