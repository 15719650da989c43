// Reads the values of one metric, a call path at a time: a *row* has one for each location.
#pragma once

#include "formats/cube/profile.h"

/** A zeroed one is closed, and has no rows. */
struct cube_rows {
    const struct cube_profile *profile;
    const struct cube_metric *metric;
    bool swapped;              /**< Its byte order is not this machine's. */
    uint32_t *of_node;         /**< The number of each call path's row, or PFL_NONE. */
    struct pfl_extent *packed; /**< By row, its zlib stream within the member. NULL if the rows are plain. */
    struct libdeflate_decompressor *inflater;
    uint8_t *member;    /**< All of it, or NULL. */
    const uint8_t *row; /**< The one that was read last, in `member` or in `bits`. */
    uint64_t *bits;
    struct pfl_buffer stream;
    int64_t rounded; /**< How many values had a fraction that was dropped. */
};

/** Checks the metric's two members against each other. With `for_all`, a small one is read at once. */
MUST_USE pfl_error *cube_rows_open(struct cube_rows *rows, const struct cube_profile *profile,
                                   const struct cube_metric *metric, bool for_all);
void cube_rows_close(struct cube_rows *rows);

static inline bool cube_has_row(const struct cube_rows *rows, uint32_t node)
{
    return rows->of_node && rows->of_node[node] != PFL_NONE;
}

/** Sets `rows->row`. The call path must have a row. */
MUST_USE pfl_error *cube_read_row(struct cube_rows *rows, uint32_t node);
/** One of those values as it is stored. */
double cube_value(const struct cube_rows *rows, size_t location);
/** Adds a call path's values, times `sign`, to `sums`. They are whole numbers, and seconds become nanoseconds. */
MUST_USE pfl_error *cube_add_row(struct cube_rows *rows, uint32_t node, int sign, int64_t *sums);
/** For a metric whose sums do not fit. */
FAILURE cube_too_large(const struct cube_rows *rows);
