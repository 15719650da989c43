// Lays a page out as one HTML file that opens offline: its blocks as JSON, and the script that draws them.
#pragma once

#include "output/page.h"

MUST_USE pfl_error *pfl_write_html_page(struct pfl_page *page, struct pfl_output *output);

/** Appends the JSON that script/data.js reads. */
void pfl_put_page_data(struct pfl_buffer *json, struct pfl_page *page);
