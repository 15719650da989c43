// Turns rows into the text of CSV, TSV or JSON. Any thread may do so, for any range of rows.
#pragma once

#include "base/vec.h"
#include "output/cells.h"

/** What a format puts around and into the cells of a row. */
struct pfl_row_style {
    const struct pfl_cells *cells; /**< For its schema and fields. */
    const struct pfl_sink *sink;
    /** Appends any cell. `scratch` is the thread's own. */
    void (*put_cell)(const struct pfl_row_style *style, struct pfl_buffer *out, struct pfl_cell cell,
                     enum pfl_type type, struct pfl_buffer *scratch);
    /** Whether `put_cell` would leave all these texts as they are. May be NULL. */
    bool (*are_plain)(const char *bytes, const int32_t *offsets, size_t count);
    /** What stands before each cell and after the last, one after another. */
    struct pfl_buffer between;
    VEC(size_t) between_ends;
    /** Each cell is followed by this, and the last by a line break, in place of `between`. 0 for none. */
    char separator;
    size_t first_skips; /**< The bytes that the first row of all leaves out. */
};

/** Follows the setting of its members. */
MUST_USE pfl_error *pfl_row_style_finish(struct pfl_row_style *style);
void pfl_row_style_free(struct pfl_row_style *style);

/** Appends `count` rows of an array of the style's stream, from `first` on. */
MUST_USE pfl_error *pfl_put_rows(const struct pfl_row_style *style, const struct ArrowArray *array, size_t first,
                                 size_t count, struct pfl_buffer *out);
