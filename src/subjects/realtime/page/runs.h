// What the pages of overheads and of schedules share when they sum up many sources.
#pragma once

#include "subjects/pages.h"
#include "table/schemas/common.h"

/** Up to this many sources get a page each. */
enum { PFL_MOST_PAGES = 3 };

static inline struct sources_row pfl_page_source(const struct pfl_table_set *tables)
{
    return sources_get(tables->of[TABLE_sources], 0);
}

/** Adds to the labels in `keys` each key of `labels` that `first` lacks or has another value for, and the reverse. */
void pfl_add_differing_keys(struct pfl_buffer *keys, struct pfl_str first, struct pfl_str labels);

/** The folder that all sources lie in; empty if their paths share none. */
struct pfl_str pfl_common_folder(const struct pfl_pages *pages);

/** As pfl_find_evidence, for a finding of `pages->sources[source]`. */
typedef void pfl_find_source_evidence(const void *context, size_t source, struct findings_row finding,
                                      struct pfl_evidence *evidence);

/** The findings of all sources, each rule once. Without `with_subjects`, only those about whole sources. */
void pfl_page_common_findings(const struct pfl_pages *pages, bool with_subjects, pfl_find_source_evidence *find,
                              const void *context, struct pfl_page *output);

/** Appends the `keys` with their values in `labels`, but for the key `except`: "scheduler=P-FP n=4". */
void pfl_put_group(struct pfl_buffer *out, struct pfl_str keys, struct pfl_str labels, struct pfl_str except);

/** A column for each key of `keys`, and a row's cells in them. */
void pfl_grid_label_columns(struct pfl_grid *grid, struct pfl_str keys);
void pfl_grid_add_labels(struct pfl_grid *grid, struct pfl_str keys, struct pfl_str labels);
