// How each overhead changes with a label that varies among the traces.
#pragma once

#include "subjects/pages.h"

/** Adds nothing if no label varies. With a `title`, the charts get a section of their own. */
MUST_USE pfl_error *pfl_draw_trends(const struct pfl_table_set *const *sets, size_t count, const char *title,
                                    struct pfl_page *page);
