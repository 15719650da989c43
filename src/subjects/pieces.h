// Formats many rows of text on all threads, and writes them in order.
#pragma once

#include "subjects/exporter.h"

/** Writes text that was formatted apart, after what the output has, and leaves it empty. */
MUST_USE pfl_error *pfl_write_piece(struct pfl_output *output, struct pfl_buffer *piece);

/** Appends one row. Several threads call it at once. */
typedef void pfl_row_writer(const void *context, size_t row, struct pfl_buffer *out);

/** `per_piece` rows should make some tens of KiB. */
MUST_USE pfl_error *pfl_export_rows(const struct pfl_exporting *exporting, size_t count, size_t per_piece,
                                    pfl_row_writer *put_row, const void *context);
