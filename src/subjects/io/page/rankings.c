#include "subjects/io/page/rankings.h"

#include <inttypes.h>

#include "table/schemas/darshan_columns.h"

enum { MOST_FILES = 5, MOST_FILE_SYSTEMS = 4, MOST_RANKS = 3, MOST_OSTS = 3, FILE_FIGURES_WIDTH = 48 };

static void put_files(struct pfl_io_section *section, struct pfl_io_rows rows)
{
    SCOPED_GRID(grid);
    grid.most_rows = rows.count; // The analysis has cut the list already.
    pfl_io_columns(&grid, (const char *[]){"I/O time", "read", "written", "ranks", NULL});
    pfl_grid_column(&grid, pfl_buffer_set(&section->text, "costliest in %.*s", STR_ARGS(rows.module)), false,
                    PFL_PLAIN);
    pfl_io_traffic_columns(&grid);
    for (size_t i = 0; i < rows.count; i++) {
        struct io_files_row row = io_files_get(rows.batch, rows.first + i);
        struct pfl_str name = row.name.size ? row.name : pfl_cstr(pfl_buffer_set(&section->text, "%" PRIu64, row.id));
        if (!pfl_page_row(section->page, &grid, i < pfl_io_list_length(section, MOST_FILES), name))
            break;
        pfl_io_share_cell(&grid, pfl_seconds_to_ns(row.share), pfl_seconds_to_ns(1));
        pfl_io_bytes_cell(&grid, row.bytes_read);
        pfl_io_bytes_cell(&grid, row.bytes_written);
        pfl_io_count_cell(&grid, row.ranks);
        pfl_io_path_cell(&grid, section->page, FILE_FIGURES_WIDTH, name);
        IO_ADD_TRAFFIC(&grid, row);
    }
    pfl_io_put_table(section, &grid,
                     PFL_CARD("files", "Costliest files",
                              "Each share is of the layer's I/O time, which is the slowest rank's. The other times are "
                              "summed over the ranks.",
                              {pfl_io_layer_choice(rows.module)}, .extra = rows.extra));
    struct pfl_io_rows layer = pfl_io_rows_of(section, TABLE_io_costs, rows.module);
    int64_t dropped = layer.count ? io_costs_get(layer.batch, layer.first).files - (int64_t)rows.count : 0;
    pfl_io_remark_dropped(section->page, dropped, "io_files");
}

static void put_file_systems(struct pfl_io_section *section, struct pfl_io_rows rows)
{
    SCOPED_GRID(grid);
    grid.fitted = true;
    grid.table = "io_file_systems";
    pfl_io_columns(&grid, (const char *[]){"I/O time", "read", "written", "files", NULL});
    pfl_grid_column(&grid, pfl_buffer_set(&section->text, "file system in %.*s", STR_ARGS(rows.module)), false,
                    PFL_PLAIN);
    pfl_grid_column(&grid, "type", false, PFL_FAINT);
    pfl_io_traffic_columns(&grid);
    for (size_t i = 0; i < rows.count; i++) {
        struct io_file_systems_row row = io_file_systems_get(rows.batch, rows.first + i);
        if (!pfl_page_row(section->page, &grid, i < pfl_io_list_length(section, MOST_FILE_SYSTEMS), row.mount))
            break;
        pfl_io_share_cell(&grid, pfl_seconds_to_ns(row.share), pfl_seconds_to_ns(1));
        pfl_io_bytes_cell(&grid, row.bytes_read);
        pfl_io_bytes_cell(&grid, row.bytes_written);
        pfl_io_count_cell(&grid, row.files);
        pfl_grid_add(&grid, row.mount.at ? row.mount : pfl_cstr("unknown"));
        pfl_grid_add(&grid, row.fs_type);
        IO_ADD_TRAFFIC(&grid, row);
    }
    pfl_io_put_table(section, &grid,
                     PFL_CARD("file-systems", "File systems",
                              "Each share is of the layer's I/O time. The other times are summed over the ranks.",
                              {pfl_io_layer_choice(rows.module)}, .extra = rows.extra));
}

// Text lists the first few of `count` rows, and the one in the middle to compare them with.
static bool is_shown(const struct pfl_io_section *section, size_t usual, size_t place, size_t count)
{
    return count > 1 && (place < pfl_io_list_length(section, usual) || place == count / 2);
}

// Starts the row of "rank 3" or "OST 3", if it is wanted, and leaves its label in `section->text`.
static bool start_row(struct pfl_io_section *section, struct pfl_grid *grid, bool shown, const char *noun,
                      int64_t number, bool is_median)
{
    if (!shown && !section->page->pictures)
        return false;
    pfl_buffer_set(&section->text, "%s %" PRId64, noun, number);
    pfl_page_row(section->page, grid, shown, pfl_buffer_str(&section->text));
    pfl_puts(&section->text, is_median ? " (the median)" : "");
    return true;
}

static bool is_median(size_t place, size_t count)
{
    return place == count / 2 && count > MOST_RANKS;
}

// Ranks are known one by one only for the files that not all of them opened, so text shows them if those matter.
static void put_ranks(struct pfl_io_section *section, struct pfl_io_rows rows)
{
    size_t count = 0;
    int64_t own = 0, shared = 0;
    for (size_t i = 0; i < rows.count; i++) {
        struct io_ranks_row row = io_ranks_get(rows.batch, rows.first + i);
        count += row.rank >= 0;
        *(row.rank >= 0 ? &own : &shared) += row.read_time + row.write_time + row.metadata_time;
    }
    SCOPED_GRID(grid);
    grid.table = "io_ranks";
    pfl_io_columns(&grid, (const char *[]){"    time", "read", "written", "files", NULL});
    pfl_grid_column(&grid,
                    pfl_buffer_set(&section->text, "slowest of %s ranks in %.*s%s",
                                   pfl_human_count((int64_t)count).text, STR_ARGS(rows.module),
                                   shared ? ", less shared files" : ""),
                    false, PFL_PLAIN);
    pfl_io_traffic_columns(&grid);
    for (size_t i = 0; count > 1 && i < count; i++) {
        struct io_ranks_row row = io_ranks_get(rows.batch, rows.first + i);
        if (!start_row(section, &grid, own > shared / 10 && is_shown(section, MOST_RANKS, i, count), "rank", row.rank,
                       is_median(i, count)))
            continue;
        pfl_io_time_cell(&grid, row.read_time + row.write_time + row.metadata_time);
        pfl_io_bytes_cell(&grid, row.bytes_read);
        pfl_io_bytes_cell(&grid, row.bytes_written);
        pfl_io_count_cell(&grid, row.files);
        pfl_grid_add(&grid, pfl_buffer_str(&section->text));
        IO_ADD_TRAFFIC(&grid, row);
    }
    pfl_io_put_table(section, &grid,
                     PFL_CARD("ranks", "Slowest ranks", NULL, {pfl_io_layer_choice(rows.module)}, .extra = rows.extra));
}

static void put_osts(struct pfl_io_section *section)
{
    const struct pfl_batch *osts = section->tables->of[TABLE_io_osts];
    SCOPED_GRID(grid);
    grid.table = "io_osts";
    pfl_io_columns(&grid, (const char *[]){"    time", "read", "written", "files", NULL});
    pfl_grid_column(&grid,
                    pfl_buffer_set(&section->text, "costliest of %s OST%s, all ranks summed",
                                   pfl_human_count((int64_t)osts->rows).text, pfl_plural((int64_t)osts->rows)),
                    false, PFL_PLAIN);
    pfl_grid_extra_column(&grid, "rate", true);
    pfl_grid_extra_column(&grid, "file system", false);
    for (size_t i = 0; i < osts->rows; i++) {
        struct io_osts_row row = io_osts_get(osts, i);
        if (!start_row(section, &grid, is_shown(section, MOST_OSTS, i, osts->rows), "OST", row.ost,
                       is_median(i, osts->rows)))
            continue;
        pfl_io_time_cell(&grid, row.time);
        pfl_io_bytes_cell(&grid, row.bytes_read);
        pfl_io_bytes_cell(&grid, row.bytes_written);
        pfl_io_count_cell(&grid, row.files);
        pfl_grid_add(&grid, pfl_buffer_str(&section->text));
        pfl_io_rate_cell(&grid, row.bytes_read + row.bytes_written, row.time);
        pfl_grid_add(&grid, row.mount);
    }
    pfl_io_put_table(
        section, &grid,
        PFL_CARD("osts", "Lustre OSTs", "A file's bytes and time are spread as its layout spreads its extent."));
}

void pfl_io_put_rankings(struct pfl_io_section *section, struct pfl_str module)
{
    pfl_io_for_each_layer(section, TABLE_io_files, module, put_files);
    pfl_io_for_each_layer(section, TABLE_io_file_systems, module, put_file_systems);
    pfl_io_for_each_layer(section, TABLE_io_ranks, module, put_ranks);
    put_osts(section);
}
