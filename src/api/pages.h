// Puts the page of `report` together, and adds what `compare` also has around its sections.
#pragma once

#include "engine/study.h"
#include "output/page.h"

/** Has each analysis add the sections of the sources that it leads. `shown` and `top` are as in `struct pfl_pages`. */
MUST_USE pfl_error *pfl_build_report_page(pfl_trace *trace, const struct pfl_answers *answers, pfl_table_bits shown,
                                          unsigned top, const struct pfl_job *job, struct pfl_page *page);
/** The options that narrow `trace`, as they can be typed, or "". The text lasts as long as the page. */
const char *pfl_describe_filters(struct pfl_page *page, const pfl_trace *trace);
/** Ends an HTML page with the path, format and metadata of each source. Sets of combined rows are passed over. */
void pfl_add_sources_card(struct pfl_page *page, const struct pfl_table_set *sources, size_t count);
