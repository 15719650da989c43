// Holds a source's samples and frames until its scan is over, since a sample may come before the rows of its stack.
#pragma once

#include "export/export.h"

typedef VEC(struct samples_row) pfl_sample_list;

/** A zeroed one may be freed. */
struct pfl_sampled {
    struct pfl_exporting *exporting;
    struct pfl_batch frames;
    pfl_sample_list *tracks;
    size_t track_count;
};

MUST_USE pfl_error *pfl_sampled_init(struct pfl_sampled *sampled, struct pfl_exporting *exporting);
/** Passes over batches of other tables. */
MUST_USE pfl_error *pfl_sampled_take(struct pfl_sampled *sampled, const struct pfl_batch *batch);
void pfl_sampled_free(struct pfl_sampled *sampled);
