// Lays cells out in aligned columns, or as a Markdown table. The first row is the heading.
#pragma once

#include "base/vec.h"
#include "output/output.h"

struct pfl_grid_column {
    size_t width;
    bool right;
    enum pfl_style style;
    bool extra;
};

struct pfl_grid_cell {
    size_t end, indent;
    double value; /**< What HTML sorts by and saves as CSV, if `has_value`. */
    bool has_value, is_share;
    enum pfl_style style;
};

/** What pfl_page_row() noted of a row. */
struct pfl_grid_row {
    size_t first_cell;
    uint32_t key;
    bool extra;
};

/** A zeroed one is empty. A failed allocation sticks until the grid is put. */
struct pfl_grid {
    VEC(struct pfl_grid_column) columns;
    VEC(struct pfl_grid_cell) cells;
    struct pfl_buffer text;
    bool headed;
    bool fitted; /**< The widest column on the left gives way, so that lines fit the sink's width. */

    // For the tables of a page.
    VEC(struct pfl_grid_row) rows;
    bool distinct;     /**< Text shortens names so that they can still be told apart, and paths at their start. */
    bool wraps;        /**< In HTML, the last column breaks its lines. */
    size_t most_rows;  /**< Where HTML cuts extra rows; 0 for 500. */
    const char *table; /**< The table that has all rows, for the remark on those that were cut. May be NULL. */
};

#define SCOPED_GRID(name) SCOPED(pfl_grid_free) struct pfl_grid name = {0}

void pfl_grid_free(struct pfl_grid *grid);

/** Adds a column and its heading. All come before any other cell. */
void pfl_grid_column(struct pfl_grid *grid, const char *heading, bool right, enum pfl_style style);
/** A column that only HTML shows. Its cells are added like any others. */
void pfl_grid_extra_column(struct pfl_grid *grid, const char *heading, bool right);
/** Adds the next cell, of raw bytes. */
void pfl_grid_add(struct pfl_grid *grid, struct pfl_str text);
void pfl_grid_add_indented(struct pfl_grid *grid, size_t indent, struct pfl_str text);

static inline void pfl_grid_adds(struct pfl_grid *grid, const char *text)
{
    pfl_grid_add(grid, pfl_cstr(text));
}

/** A cell that shows `text` and stands for `value`. Use these for all figures, so that HTML can sort by them. */
void pfl_grid_number(struct pfl_grid *grid, const char *text, double value);
/** As pfl_human_amount() shows it. A null is an empty cell. */
void pfl_grid_amount(struct pfl_grid *grid, int64_t amount, struct pfl_str unit);
/** As pfl_human_percent() shows it. HTML draws a bar behind it. */
void pfl_grid_percent(struct pfl_grid *grid, int64_t part, int64_t whole);
/** Tints the last cell in HTML: PFL_ALARM for bad news, PFL_NOTICE for good. */
void pfl_grid_tint(struct pfl_grid *grid, enum pfl_style style);

/** A cell's printable text. Cells are counted along the rows, from the first heading. */
struct pfl_str pfl_grid_text(const struct pfl_grid *grid, size_t cell);

/** Writes the rows so far and forgets them. More may follow; columns only ever widen. */
MUST_USE pfl_error *pfl_grid_put(struct pfl_grid *grid, struct pfl_output *output);
