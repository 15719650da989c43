// What the pages of I/O logs are made of.
#pragma once

#include "base/number.h"
#include "subjects/pages.h"

struct pfl_io_page {
    const struct pfl_table_set *tables;
    struct pfl_page *output;
    unsigned top;
    struct pfl_buffer text;
};

static inline size_t pfl_io_list_length(const struct pfl_io_page *page, size_t usual)
{
    return page->top ? page->top : usual;
}

MUST_USE pfl_error *pfl_write_io_pages(const struct pfl_pages *pages, struct pfl_page *output);
MUST_USE pfl_error *pfl_write_overlap_page(const struct pfl_pages *pages, struct pfl_page *output);
MUST_USE pfl_error *pfl_put_log_page(struct pfl_io_page *page);
MUST_USE pfl_error *pfl_put_combined_page(struct pfl_io_page *page);

/** Draws `io_heatmap` for one layer: `module` if it has any, else the one with the most bytes. */
MUST_USE pfl_error *pfl_put_heatmap(struct pfl_io_page *page, struct pfl_str module, int64_t ranks, int64_t run_time);

/** The first findings, each under the name of its rule. */
void pfl_put_io_findings(struct pfl_io_page *page);

/** What a share of the run time means, as a sentence's start. */
const char *pfl_io_verdict(double share);

/** Adds right-aligned columns, up to a NULL. */
void pfl_grid_figures(struct pfl_grid *grid, const char *const *headings);

// Cells. A figure of 0 shows as a dash, so that the others stand out.
void pfl_grid_count(struct pfl_grid *grid, int64_t count);
void pfl_grid_bytes(struct pfl_grid *grid, int64_t bytes);
void pfl_grid_time(struct pfl_grid *grid, int64_t ns);
void pfl_grid_share(struct pfl_grid *grid, int64_t part, int64_t whole);
/** Bytes for each second. */
void pfl_grid_rate(struct pfl_grid *grid, int64_t bytes, int64_t ns);
/** For a grid's last column. A path that does not fit the line keeps its end. */
void pfl_grid_path(struct pfl_grid *grid, const struct pfl_page *output, size_t used, struct pfl_str path);

// A histogram of request sizes. A bin with no requests gets no row.
void pfl_begin_sizes(struct pfl_io_page *page, struct pfl_grid *grid, struct pfl_str module);
void pfl_grid_size_bin(struct pfl_grid *grid, struct pfl_str bin, int64_t reads, int64_t writes, int64_t requests);

/** Puts a grid after a blank line, unless it has only its heading. */
MUST_USE pfl_error *pfl_io_put_grid(struct pfl_io_page *page, struct pfl_grid *grid);
