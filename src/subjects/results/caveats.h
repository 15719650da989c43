// The findings of benchmark results: what has no verdict and what it needs, and how far the verdicts can be trusted.
#pragma once

#include "engine/trace.h"
#include "subjects/results/comparison.h"

/** `rows` are those of `comparison`, one for each pairing. */
MUST_USE pfl_error *pfl_examine_comparison(const struct pfl_comparing *comparing, const struct pfl_batch *rows,
                                           struct pfl_findings *findings);
/** Of the benchmarks themselves, whether or not they are compared. `side` is such as " of the baseline", or "". */
MUST_USE pfl_error *pfl_examine_cells(const struct pfl_result_set *set, const char *side,
                                      struct pfl_findings *findings);
/** Names the files that look like results, and that the search of a folder did not read. */
MUST_USE pfl_error *pfl_examine_passed_over(const pfl_trace *trace, struct pfl_findings *findings);

/** Some benchmarks in a sentence: "`a`, `b`, `c` and 4 more". A zeroed one is empty. */
struct pfl_name_list {
    struct pfl_buffer text;
    size_t count;
};

void pfl_name_list_add(struct pfl_name_list *list, struct pfl_str name, struct pfl_str config);
void pfl_name_list_put(struct pfl_buffer *out, const struct pfl_name_list *list);

static inline void pfl_name_list_free(struct pfl_name_list *list)
{
    pfl_buffer_free(&list->text);
}

#define SCOPED_NAME_LIST(name) SCOPED(pfl_name_list_free) struct pfl_name_list name = {0}
