// Lays cells out in aligned columns, or as a Markdown table. The first row is the heading.
#pragma once

#include "base/vec.h"
#include "output/output.h"

struct pfl_grid_column {
    size_t width;
    bool right;
    enum pfl_style style;
};

struct pfl_grid_cell {
    size_t end, indent;
};

/** A zeroed one is empty. A failed allocation sticks until the grid is put. */
struct pfl_grid {
    VEC(struct pfl_grid_column) columns;
    VEC(struct pfl_grid_cell) cells;
    struct pfl_buffer text;
    bool headed;
    bool fitted; /**< The widest column on the left gives way, so that lines fit the sink's width. */
};

#define SCOPED_GRID(name) SCOPED(pfl_grid_free) struct pfl_grid name = {0}

void pfl_grid_free(struct pfl_grid *grid);

/** Adds a column and its heading. All come before any other cell. */
void pfl_grid_column(struct pfl_grid *grid, const char *heading, bool right, enum pfl_style style);
/** Adds the next cell, of raw bytes. */
void pfl_grid_add(struct pfl_grid *grid, struct pfl_str text);
void pfl_grid_add_indented(struct pfl_grid *grid, size_t indent, struct pfl_str text);

static inline void pfl_grid_adds(struct pfl_grid *grid, const char *text)
{
    pfl_grid_add(grid, pfl_cstr(text));
}

/** Writes the rows so far and forgets them. More may follow; columns only ever widen. */
MUST_USE pfl_error *pfl_grid_put(struct pfl_grid *grid, struct pfl_output *output);
