// The histogram and the tail of each overhead event, with a line for each group of traces.
#pragma once

#include "subjects/pages.h"

/** `keys` are the labels that tell the rows of `overheads` apart. */
void pfl_draw_distributions(const struct pfl_table_set *tables, struct pfl_str keys, struct pfl_page *page);
