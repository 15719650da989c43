// The pages that people read, as text or Markdown. They only lay out tables: every figure comes from an analysis.
#pragma once

#include "render/grid.h"
#include "table/batch.h"

/**
 * One source's report. If the set of tables `shown` has `call_tree`, `callers` or `lines`, they take the place of the
 * lists. `top` is the length of those, or 0 for what fits a screen.
 */
MUST_USE pfl_error *pfl_write_report(const struct pfl_table_set *tables, uint64_t shown, unsigned top,
                                     struct pfl_output *output);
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
