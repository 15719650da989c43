// One table in each of the row formats.
#pragma once

#include "output/output.h"
#include "output/row_text.h"

/** Writes a stream in the sink's format, and releases it. With `table`, each line of JSONL says which it is of. */
MUST_USE pfl_error *pfl_write_rows(struct ArrowArrayStream *stream, const char *table, struct pfl_output *output);

MUST_USE pfl_error *pfl_write_separated(struct pfl_cells *cells, struct pfl_output *output);
/** JSON ends without a line break, so that it can be a member of an object. */
MUST_USE pfl_error *pfl_write_json(struct pfl_cells *cells, const char *table, struct pfl_output *output);
MUST_USE pfl_error *pfl_write_aligned(struct pfl_cells *cells, struct pfl_output *output);

/** Writes the rest of the rows, with the help of the threads of the output's job or else of the stream. */
MUST_USE pfl_error *pfl_write_styled(struct pfl_cells *cells, const struct pfl_row_style *style,
                                     struct pfl_output *output, bool *has_rows);

/** Appends a number or a flag exactly. */
void pfl_put_exact(struct pfl_buffer *out, struct pfl_cell cell);
void pfl_put_json_cell(struct pfl_buffer *out, struct pfl_cell cell, enum pfl_type type);
