#include "subjects/io/sums/heatmap.h"

#include "subjects/io/tables.h"
#include "table/schemas/darshan_columns.h"

enum { MOST_ROWS = 512, TRACED_BINS = 200, MOST_GRIDS = 16 };

static int64_t ranks_per_row(const struct pfl_io_heatmap *heatmap)
{
    return (heatmap->job_ranks + MOST_ROWS - 1) / MOST_ROWS;
}

static int64_t row_count(const struct pfl_io_heatmap *heatmap)
{
    return (heatmap->job_ranks + ranks_per_row(heatmap) - 1) / ranks_per_row(heatmap);
}

// A layer's grid is shaped like `like` when it is first used. There is none past the limit, which no real log nears.
static pfl_error *find_grid(struct pfl_io_heatmap *heatmap, struct pfl_io_heatmap_grid like,
                            struct pfl_io_heatmap_grid **out)
{
    for (size_t i = 0; i < heatmap->grids.count; i++) {
        *out = &heatmap->grids.at[i];
        if ((*out)->module == like.module)
            return NULL;
    }
    *out = NULL;
    if (heatmap->grids.count == MOST_GRIDS)
        return NULL;
    TRY(VEC_PUSH(&heatmap->grids, like));
    *out = &heatmap->grids.at[heatmap->grids.count - 1];
    return ALLOCATE((*out)->cells, (size_t)(row_count(heatmap) * like.bins));
}

static int64_t bin_of(const struct pfl_io_heatmap_grid *grid, int64_t time)
{
    return time <= grid->start ? 0 : MIN((time - grid->start) / grid->width, grid->bins - 1);
}

// Divides bytes among bins by time, and loses none to rounding.
static void spread(const struct pfl_io_heatmap *heatmap, struct pfl_io_heatmap_grid *grid, int64_t rank, int64_t start,
                   int64_t end, int64_t bytes, bool read)
{
    struct pfl_io_heatmap_cell *row = &grid->cells[MAX(rank, 0) / ranks_per_row(heatmap) * grid->bins];
    int64_t last = bin_of(grid, MAX(end - 1, start)), given = 0;
    for (int64_t bin = bin_of(grid, start); bytes > 0 && bin <= last; bin++) {
        int64_t due =
            bin == last ? bytes
                        : (int64_t)((__int128)bytes * (grid->start + (bin + 1) * grid->width - start) / (end - start));
        *(read ? &row[bin].bytes_read : &row[bin].bytes_written) += due - given;
        given = due;
    }
}

// Ranks of a merged log may differ in their bins, so the grid has room for more than the first has.
static pfl_error *take_bin(struct pfl_io_heatmap *heatmap, struct heatmap_row row)
{
    if (row.bin == PFL_NONE || (row.bytes_read <= 0 && row.bytes_written <= 0))
        return NULL;
    int64_t width = MAX(pfl_seconds_to_ns(MIN(row.bin_width, 1e6)), 1), start = row.bin * width;
    int64_t bins = MAX(row.bins + 1, MIN(heatmap->to / width + 1, row.bins * 16));
    int64_t joined = (bins + IO_MOST_HEATMAP_BINS - 1) / IO_MOST_HEATMAP_BINS;
    struct pfl_io_heatmap_grid *grid,
        like = {row.module, false, 0, MIN(width, INT64_MAX / 4 / bins) * joined, (bins + joined - 1) / joined};
    TRY(find_grid(heatmap, like, &grid));
    if (grid && start >= 0 && start < INT64_MAX / 2) {
        spread(heatmap, grid, row.rank, start, start + width, row.bytes_read, true);
        spread(heatmap, grid, row.rank, start, start + width, row.bytes_written, false);
    }
    return NULL;
}

static pfl_error *take_segments(struct pfl_io_heatmap *heatmap, const struct pfl_batch *batch)
{
    struct dxt_arrays rows = dxt_of(batch);
    struct pfl_io_heatmap_grid *grid = NULL;
    struct pfl_io_heatmap_grid like = {0, true, heatmap->from,
                                       MAX(heatmap->to - heatmap->from - 1, 0) / TRACED_BINS + 1, TRACED_BINS};
    for (size_t i = 0; i < batch->rows; i++) {
        if (like.module != rows.module[i]) {
            like.module = rows.module[i];
            TRY(find_grid(heatmap, like, &grid));
        }
        if (grid)
            spread(heatmap, grid, rows.rank[i], rows.start[i], rows.end[i], rows.length[i],
                   *pfl_dict_cstr(batch->names, rows.operation[i]) == 'r');
    }
    return NULL;
}

pfl_error *pfl_io_heatmap_take(struct pfl_io_heatmap *heatmap, const struct pfl_batch *batch)
{
    for (size_t i = 0; batch->schema->table == TABLE_heatmap && i < batch->rows; i++)
        TRY(take_bin(heatmap, heatmap_get(batch, i)));
    return batch->schema->table == TABLE_dxt ? take_segments(heatmap, batch) : NULL;
}

void pfl_io_check_bins(const struct pfl_batch *batch, struct pfl_io_impossible *impossible)
{
    struct heatmap_arrays rows = heatmap_of(batch);
    for (size_t i = 0; i < batch->rows; i++) {
        int64_t least = MIN(rows.bytes_read[i], rows.bytes_written[i]);
        if (least < -1 && rows.bin[i] != PFL_NONE)
            pfl_io_note_impossible(impossible, "a bin of the heatmap", rows.id[i], rows.rank[i], (double)least);
    }
}

static pfl_error *list_grid(const struct pfl_io_heatmap *heatmap, const struct pfl_io_heatmap_grid *grid,
                            struct pfl_str module, struct pfl_batch *out)
{
    for (int64_t i = 0; i < row_count(heatmap) * grid->bins; i++) {
        struct pfl_io_heatmap_cell cell = grid->cells[i];
        if (!cell.bytes_read && !cell.bytes_written)
            continue;
        int64_t rank = i / grid->bins * ranks_per_row(heatmap);
        TRY(io_heatmap_add(out, (struct io_heatmap_row){module, pfl_cstr(grid->traced ? "dxt" : "heatmap"), rank,
                                                        MIN(ranks_per_row(heatmap), heatmap->job_ranks - rank),
                                                        grid->start + i % grid->bins * grid->width, grid->width,
                                                        cell.bytes_read, cell.bytes_written}));
    }
    return NULL;
}

pfl_error *pfl_io_heatmap_list(const struct pfl_io_heatmap *heatmap, const struct pfl_dict *names,
                               struct pfl_batch *out)
{
    for (size_t i = 0; i < heatmap->grids.count; i++) {
        const struct pfl_io_heatmap_grid *grid = &heatmap->grids.at[i];
        struct pfl_str module = pfl_dict_str(names, grid->module);
        if (grid->traced)
            module = pfl_cstr(pfl_str_is(module, "DXT_POSIX") ? "POSIX" : "MPI-IO");
        TRY(list_grid(heatmap, grid, module, out));
    }
    return NULL;
}

void pfl_io_heatmap_free(struct pfl_io_heatmap *heatmap)
{
    for (size_t i = 0; i < heatmap->grids.count; i++)
        free(heatmap->grids.at[i].cells);
    free(heatmap->grids.at);
}
