// Bytes by time and rank: as shades of characters in text, and as a chart for each layer in HTML.
#pragma once

#include "subjects/io/page/parts.h"

/** The layer that comes first is `module` if it has a heatmap, and else the one with the most bytes. */
MUST_USE pfl_error *pfl_io_put_heatmap(struct pfl_io_section *section, struct pfl_str module, int64_t ranks,
                                       int64_t run_time);
