// Lays a page out as text or Markdown.
#pragma once

#include "output/page.h"

enum { PFL_CODE_MARK = 1 };

/** From block `first` on. */
MUST_USE pfl_error *pfl_write_text_page(const struct pfl_page *page, size_t first, struct pfl_output *output);

/** Puts a grid of text so that the names that it shortens can still be told apart. */
MUST_USE pfl_error *pfl_grid_put_distinct(struct pfl_grid *grid, struct pfl_output *output);
