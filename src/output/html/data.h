// The JSON that a page's script draws from, and the page around it.
#pragma once

#include "output/output.h"
#include "table/batch.h"

/** Appends a name as a JSON string that reads as it does in a terminal. A very long one is cut. */
void pfl_html_put_name(struct pfl_buffer *json, struct pfl_str name);
/** The same for a text of a table, which may be longer. */
void pfl_html_put_text(struct pfl_buffer *json, struct pfl_str text);

/** Starts an item of an array or a member of an object: a comma, unless it is the first. */
void pfl_html_next(struct pfl_buffer *json);
void pfl_html_key(struct pfl_buffer *json, const char *key);
/** Appends integers as items of an array. */
void pfl_html_put_integers(struct pfl_buffer *json, const int64_t *values, size_t count);
#define PUT_INTEGERS(json, ...) \
    pfl_html_put_integers(json, (int64_t[]){__VA_ARGS__}, COUNT_OF(((int64_t[]){__VA_ARGS__})))

/** Adds a member `{columns, rows, left_out}`, unless the table is empty. It keeps `most` rows of each metric. */
void pfl_html_put_table(struct pfl_buffer *json, const struct pfl_batch *table, size_t most);

/** Adds the member `runs`: each series as its benchmark, configuration, metric and values. */
MUST_USE pfl_error *pfl_html_put_runs(struct pfl_buffer *json, const struct pfl_batch *measurements, size_t parts);

/** Appends the whole page. */
MUST_USE pfl_error *pfl_html_write_page(const struct pfl_buffer *json, struct pfl_output *output);
