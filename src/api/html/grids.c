// Sums the tables that grow with the number of ranks into grids that a page can hold.
#include "api/html/parts.h"
#include "subjects/io/tables.h"
#include "subjects/mpi/tables.h"

/** Rows or columns of ranks. Past that, neighbours share one. */
enum { MOST_RANKS = 128, FEWEST_RANKS = 8 };

struct cell {
    pfl_name sheet; /**< Of the grid's own dictionary. */
    int64_t x, y, first, second;
};

struct grid {
    struct pfl_dict sheets;
    struct pfl_map index;
    VEC(struct cell) cells;
    int64_t ranks, ranks_per_row;
};

static void free_grid(struct grid *grid)
{
    pfl_dict_free(&grid->sheets);
    pfl_map_free(&grid->index);
    free(grid->cells.at);
}

static void begin_grid(struct grid *grid, int64_t ranks, size_t parts)
{
    int64_t rows = (int64_t)MAX(MOST_RANKS / parts, FEWEST_RANKS);
    *grid = (struct grid){.ranks = ranks, .ranks_per_row = MAX((ranks + rows - 1) / rows, 1)};
    pfl_dict_init(&grid->sheets);
}

/** The cell's `y` is a rank. */
static pfl_error *add_cell(struct grid *grid, struct pfl_str sheet, struct cell cell)
{
    TRY(pfl_intern(&grid->sheets, sheet, &cell.sheet));
    cell.y /= grid->ranks_per_row;
    uint64_t key = (uint64_t)cell.x << 32 | (uint32_t)cell.y;
    size_t index = pfl_map_get(&grid->index, cell.sheet, key);
    if (index == PFL_NONE) {
        TRY(pfl_map_put(&grid->index, cell.sheet, key, grid->cells.count));
        return VEC_PUSH(&grid->cells, cell);
    }
    grid->cells.at[index].first += cell.first;
    grid->cells.at[index].second += cell.second;
    return NULL;
}

// A cell is its sheet, column, row and two sums.
static void put_grid(struct pfl_buffer *json, const char *name, const struct grid *grid)
{
    if (!grid->cells.count)
        return;
    pfl_name sheets = 0;
    pfl_html_key(json, name);
    pfl_puts(json, "{\"cells\":[");
    for (const struct cell *cell = grid->cells.at; cell < grid->cells.at + grid->cells.count; cell++) {
        PUT_INTEGERS(json, (int64_t)cell->sheet - 1, cell->x, cell->y, cell->first, cell->second);
        sheets = MAX(sheets, cell->sheet);
    }
    pfl_puts(json, "],\"sheets\":[");
    for (pfl_name sheet = 1; sheet <= sheets; sheet++) {
        pfl_html_next(json);
        pfl_html_put_name(json, pfl_dict_str(&grid->sheets, sheet));
    }
    pfl_puts(json, "],\"shape\":[");
    PUT_INTEGERS(json, grid->ranks, grid->ranks_per_row);
    pfl_puts(json, "]}");
}

// A sheet is a layer and the width of its bins, and a column the number of a bin.
static pfl_error *put_traffic(struct pfl_buffer *json, const struct pfl_table_set *tables, size_t parts)
{
    const struct pfl_batch *table = &tables->of[TABLE_io_heatmap], *overview = &tables->of[TABLE_io_overview];
    int64_t ranks = overview->rows ? io_overview_get(overview, 0).nprocs : 0, together = 1;
    for (size_t i = 0; i < table->rows; i++) {
        ranks = MAX(ranks, io_heatmap_get(table, i).rank + 1);
        together = MAX(together, io_heatmap_get(table, i).ranks);
    }
    SCOPED(free_grid) struct grid grid;
    begin_grid(&grid, ranks, parts * 2);
    grid.ranks_per_row = (grid.ranks_per_row + together - 1) / together * together;
    SCOPED_BUFFER(sheet);
    for (size_t i = 0; i < table->rows; i++) {
        struct io_heatmap_row row = io_heatmap_get(table, i);
        if (row.duration <= 0 || row.rank < 0)
            continue;
        pfl_buffer_set(&sheet, "%.*s %lld", STR_ARGS(row.module), (long long)row.duration);
        int64_t bin = (row.start + row.duration / 2) / row.duration;
        TRY(add_cell(&grid, pfl_buffer_str(&sheet),
                     (struct cell){0, bin, row.rank, row.bytes_read, row.bytes_written}));
    }
    put_grid(json, "traffic", &grid);
    return pfl_buffer_check(&sheet);
}

static int64_t count_ranks(const struct pfl_table_set *tables)
{
    int64_t ranks = 0;
    for (size_t i = 0; i < tables->of[TABLE_summary].rows; i++)
        ranks = MAX(ranks, summary_get(&tables->of[TABLE_summary], i).ranks);
    return ranks;
}

// A sheet is a region and a kind of wait. Within one process, the rows are its tracks.
static pfl_error *put_waits(struct pfl_buffer *json, const struct pfl_table_set *tables, size_t parts)
{
    const struct pfl_batch *table = &tables->of[TABLE_waits];
    int64_t ranks = count_ranks(tables), tracks = 0;
    bool by_track = false;
    for (size_t i = 0; i < table->rows; i++) {
        struct waits_row row = waits_get(table, i);
        by_track |= row.rank < 0;
        ranks = MAX(ranks, row.rank + 1);
        tracks = MAX(tracks, (int64_t)row.track + 1);
    }
    by_track |= ranks < 2;
    SCOPED(free_grid) struct grid grid;
    begin_grid(&grid, by_track ? tracks : ranks, parts * 4);
    SCOPED_BUFFER(sheet);
    for (size_t i = 0; i < table->rows; i++) {
        struct waits_row row = waits_get(table, i);
        pfl_buffer_set(&sheet, "%.*s (%.*s)", STR_ARGS(row.name), STR_ARGS(row.kind));
        struct cell cell = {0, 0, by_track ? row.track : row.rank, row.duration, row.count};
        TRY(add_cell(&grid, pfl_buffer_str(&sheet), cell));
    }
    put_grid(json, by_track ? "waits_by_track" : "waits", &grid);
    return pfl_buffer_check(&sheet);
}

// A row is a sender, and a column a receiver.
static pfl_error *put_messages(struct pfl_buffer *json, const struct pfl_table_set *tables, size_t parts)
{
    const struct pfl_batch *table = &tables->of[TABLE_message_matrix];
    int64_t ranks = count_ranks(tables);
    for (size_t i = 0; i < table->rows; i++) {
        struct message_matrix_row row = message_matrix_get(table, i);
        ranks = MAX(ranks, MAX(row.sender_rank, row.receiver_rank) + 1);
    }
    SCOPED(free_grid) struct grid grid;
    begin_grid(&grid, ranks, parts);
    for (size_t i = 0; i < table->rows; i++) {
        struct message_matrix_row row = message_matrix_get(table, i);
        struct cell cell = {0, row.receiver_rank / grid.ranks_per_row, row.sender_rank, MAX(row.bytes, 0), row.count};
        if (row.sender_rank >= 0 && row.receiver_rank >= 0)
            TRY(add_cell(&grid, pfl_cstr("messages"), cell));
    }
    put_grid(json, "messages", &grid);
    return NULL;
}

pfl_error *pfl_html_put_grids(struct pfl_buffer *json, const struct pfl_table_set *tables, size_t parts)
{
    pfl_html_key(json, "grids");
    pfl_putc(json, '{');
    TRY(put_traffic(json, tables, parts));
    TRY(put_waits(json, tables, parts));
    TRY(put_messages(json, tables, parts));
    pfl_putc(json, '}');
    return NULL;
}
