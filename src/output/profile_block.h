// A whole profile in a page: its call tree, and its costs by time and track. The reader selects a part of it, and the
// browser computes the section's load chart, flame graph and table of functions from that. Only HTML shows these.
#pragma once

#include "output/cost_runs.h"
#include "output/page.h"
#include "table/functions.h"
#include "table/tree.h"

struct pfl_profile_data {
    const struct pfl_functions *functions;
    struct pfl_tree *tree;      /**< Labelled with functions, and laid out. Its sums and labels are overwritten. */
    struct pfl_cost_runs *runs; /**< On the page's time line. They are cut down in place. */
    size_t most_nodes;
    uint32_t source;
    int64_t origin; /**< The time that `--from` counts from. */
};

enum pfl_profile_metric_flags {
    PFL_METRIC_OF_REGIONS = 1,
    PFL_METRIC_UNCOUNTED = 2, /**< The counts of its costs mean nothing. */
    PFL_METRIC_WAITING = 4,
};

struct pfl_profile_metric {
    struct pfl_str name, unit;
    unsigned flags;
    uint32_t series[2]; /**< Both are the same, unless it adds up two. */
};

/** Adds the card that holds the selection. It says itself what was coarsened. A section has one at most. */
MUST_USE pfl_error *pfl_page_profile(struct pfl_page *page, const struct pfl_card *card, struct pfl_profile_data data,
                                     struct pfl_block **out);
/** The first is shown at first. */
void pfl_profile_add_metric(struct pfl_block *profile, struct pfl_profile_metric metric);
/** Each track that has a run needs this. `pattern` is what `--track` knows it by, and may be empty. */
void pfl_profile_add_track(struct pfl_block *profile, uint32_t track, struct pfl_str label, struct pfl_str pattern);

// The views of the selection. For the third, set `of_profile` on a table of functions.

void pfl_page_profile_load(struct pfl_page *page, const struct pfl_card *card);
void pfl_page_profile_flames(struct pfl_page *page, const struct pfl_card *card);
