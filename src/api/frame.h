// What the pages of `report` and `compare` have around their sections.
#pragma once

#include "engine/trace.h"
#include "output/page.h"

/** The inputs as the user named them, for a title. The text lasts as long as the page. */
const char *pfl_name_inputs(struct pfl_page *page, const pfl_trace *trace);
/** Sets `page->filters` from the options that narrow `trace`. */
void pfl_describe_filters(struct pfl_page *page, const pfl_trace *trace);
/** Ends an HTML page with the path, format and metadata of each source. Sets of combined rows are passed over. */
void pfl_add_sources_card(struct pfl_page *page, const struct pfl_table_set *sources, size_t count);
