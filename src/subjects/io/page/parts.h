// What the sections of I/O logs are made of.
#pragma once

#include "base/number.h"
#include "subjects/io/tables.h"
#include "subjects/pages.h"

struct pfl_io_section {
    const struct pfl_table_set *tables;
    struct pfl_page *page;
    unsigned top; /**< As in `struct pfl_pages`, like `parts`. */
    size_t parts;
    bool pictures;          /**< It gets charts, and the tables of all layers. */
    struct pfl_buffer text; /**< Scratch space. */
};

/** How many rows of a list text shows. */
static inline size_t pfl_io_list_length(const struct pfl_io_section *section, size_t usual)
{
    return section->top ? section->top : usual;
}

/** What a share of the run time means, as a sentence's start. */
const char *pfl_io_verdict(double share);

// Layers. Text shows one, and HTML has the others in a menu.

/** The rows of one layer in a table whose first column is `module`. They lie together. */
struct pfl_io_rows {
    const struct pfl_batch *batch;
    struct pfl_str module;
    size_t first, count;
    bool extra; /**< Text does not show this layer. */
};

struct pfl_io_rows pfl_io_rows_of(const struct pfl_io_section *section, pfl_table table, struct pfl_str module);

/** Calls `put` for the layer `first`, and with pictures for the others too. It passes over those without rows. */
void pfl_io_for_each_layer(struct pfl_io_section *section, pfl_table table, struct pfl_str first,
                           void (*put)(struct pfl_io_section *section, struct pfl_io_rows rows));

static inline struct pfl_choice pfl_io_layer_choice(struct pfl_str module)
{
    return (struct pfl_choice){"Layer", module};
}

// Tables.

/** Adds right-aligned columns, up to a NULL. */
void pfl_io_columns(struct pfl_grid *grid, const char *const *headings);

// A figure of 0 shows as a dash, so that the others stand out.
void pfl_io_count_cell(struct pfl_grid *grid, int64_t count);
void pfl_io_bytes_cell(struct pfl_grid *grid, int64_t bytes);
void pfl_io_time_cell(struct pfl_grid *grid, int64_t ns);
void pfl_io_share_cell(struct pfl_grid *grid, int64_t part, int64_t whole);
/** Bytes for each second. */
void pfl_io_rate_cell(struct pfl_grid *grid, int64_t bytes, int64_t ns);
/** For the last column of text, after `used` characters. A path that does not fit the line keeps its end. */
void pfl_io_path_cell(struct pfl_grid *grid, const struct pfl_page *page, size_t used, struct pfl_str path);

/** The extra columns that most tables end with: the requests, and their times summed over the ranks. */
void pfl_io_traffic_columns(struct pfl_grid *grid);
void pfl_io_traffic_cells(struct pfl_grid *grid, int64_t reads, int64_t writes, int64_t read_time, int64_t write_time,
                          int64_t metadata_time);
/** For a row that has PFL_TRAFFIC_COLUMNS. */
#define IO_ADD_TRAFFIC(grid, row) \
    pfl_io_traffic_cells(grid, (row).reads, (row).writes, (row).read_time, (row).write_time, (row).metadata_time)

/** Adds a table, unless it has only its heading. Returns whether it did. */
bool pfl_io_put_table(struct pfl_io_section *section, struct pfl_grid *grid, const struct pfl_card *card);
/** A remark that only HTML shows. */
void pfl_io_extra_remark(struct pfl_io_section *section, const char *text);

/** Says that the table just added lacks so many rows, if any, which the table named `table` has. */
void pfl_io_remark_dropped(struct pfl_page *page, int64_t rows, const char *table);

struct pfl_io_size_bin {
    struct pfl_str name;
    int64_t reads, writes;
};

/** One layer's requests by their size, as a table and a chart. */
void pfl_io_put_sizes(struct pfl_io_section *section, struct pfl_str module, bool extra,
                      const struct pfl_io_size_bin *bins, size_t count);
