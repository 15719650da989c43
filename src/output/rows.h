// One table in each of the row formats.
#pragma once

#include "output/cells.h"
#include "output/output.h"

/** Writes a stream in the sink's format, and releases it. With `table`, each line of JSONL says which it is of. */
MUST_USE pfl_error *pfl_write_rows(struct ArrowArrayStream *stream, const char *table, struct pfl_output *output);

MUST_USE pfl_error *pfl_write_separated(struct pfl_cells *cells, struct pfl_output *output);
/** JSON ends without a line break, so that it can be a member of an object. */
MUST_USE pfl_error *pfl_write_json(struct pfl_cells *cells, const char *table, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_aligned(struct pfl_cells *cells, struct pfl_output *output);

/** Appends a number or a flag exactly. */
void pfl_put_exact(struct pfl_buffer *out, struct pfl_cell cell);
void pfl_put_json_cell(struct pfl_buffer *out, struct pfl_cell cell, enum pfl_type type);
