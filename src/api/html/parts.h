// The parts of a page's data that are not plain tables. `parts` sources share the page's room.
#pragma once

#include "engine/trace.h"
#include "output/html/data.h"

/** Reads the source once more, and adds members to its object. `tables` are its computed ones. */
MUST_USE pfl_error *pfl_html_put_detail(struct pfl_buffer *json, struct pfl_opened *opened, const struct pfl_job *job,
                                        const struct pfl_table_set *tables, size_t parts, int64_t shift);

/** Adds the member `grids`: the tables that grow with the ranks, summed into cells. */
MUST_USE pfl_error *pfl_html_put_grids(struct pfl_buffer *json, const struct pfl_table_set *tables, size_t parts);

/** Adds the member `difference`, the call trees of a comparison's two sides, if both have any cost. */
MUST_USE pfl_error *pfl_html_put_difference(struct pfl_buffer *json, pfl_trace *baseline, pfl_trace *candidate,
                                            const struct pfl_job *job);
