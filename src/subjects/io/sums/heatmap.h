// Bytes by time and rank for each layer, in a grid whose size does not depend on how much was traced.
#pragma once

#include "base/vec.h"
#include "subjects/io/sums/set_aside.h"
#include "table/batch.h"

/** For each layer. */
enum { IO_MOST_HEATMAP_BINS = 256 };

struct pfl_io_heatmap_cell {
    int64_t bytes_read, bytes_written;
};

struct pfl_io_heatmap_grid {
    pfl_name module;
    bool traced;
    int64_t start, width, bins;
    struct pfl_io_heatmap_cell *cells; /**< Row by row. */
};

/** Set the first three members of a zeroed one. */
struct pfl_io_heatmap {
    int64_t job_ranks;
    int64_t from, to; /**< What a grid of DXT covers. What lies outside goes to its first or last bin. */
    VEC(struct pfl_io_heatmap_grid) grids;
};

/** Takes `heatmap` and `dxt`, and passes over other tables. */
MUST_USE pfl_error *pfl_io_heatmap_take(struct pfl_io_heatmap *heatmap, const struct pfl_batch *batch);
/** Notes the negative bins in a batch of `heatmap`. */
void pfl_io_check_bins(const struct pfl_batch *batch, struct pfl_io_impossible *impossible);
MUST_USE pfl_error *pfl_io_heatmap_list(const struct pfl_io_heatmap *heatmap, const struct pfl_dict *names,
                                        struct pfl_batch *out);
void pfl_io_heatmap_free(struct pfl_io_heatmap *heatmap);
