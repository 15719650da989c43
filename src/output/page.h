// The pages that people read, as text or Markdown. They only lay out tables: every figure comes from an analysis.
#pragma once

#include "output/grid.h"
#include "table/batch.h"

/** The sources of one kind in a report. */
struct pfl_pages {
    const struct pfl_table_set *const *sources;
    size_t count;
    const struct pfl_table_set *combined; /**< The rows that combine them, or NULL. */
    pfl_table_bits shown; /**< `call_tree`, `callers` and `lines` take the place of a profile's lists. */
    unsigned top;         /**< The length of lists, or 0 for what fits a screen. */
};

MUST_USE pfl_error *pfl_write_profile_pages(const struct pfl_pages *pages, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_ranks_page(const struct pfl_table_set *combined, unsigned top, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_result_pages(const struct pfl_pages *pages, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_overlap_page(const struct pfl_pages *pages, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_io_pages(const struct pfl_pages *pages, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_overhead_pages(const struct pfl_pages *pages, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_schedule_pages(const struct pfl_pages *pages, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_info(const struct pfl_table_set *tables, struct pfl_output *output);

// What pages are made of. Text is raw bytes.

void pfl_page_title(struct pfl_output *output, struct pfl_str title, struct pfl_str about);
/** A paragraph under a label such as "warning". In text it starts in column `indent`. */
void pfl_page_item(struct pfl_output *output, enum pfl_style style, struct pfl_str label, size_t indent,
                   struct pfl_str text);
/** An aside on a line of its own. */
void pfl_page_remark(struct pfl_output *output, struct pfl_str text);
/** A finding or a diagnostic. */
void pfl_page_notice(struct pfl_output *output, struct pfl_str severity, struct pfl_str text);
/** The first `most` rows of `findings` after a blank line, and how many more there are. */
void pfl_page_findings(struct pfl_output *output, const struct pfl_batch *findings, size_t most);
