// The layouts of Lustre files, from the tables `lustre_components` and `lustre_stripes`.
#pragma once

#include "base/vec.h"
#include "table/batch.h"

struct pfl_stripe_component {
    int64_t size, count, start, end; /**< `end` is INT64_MAX for the file's end. */
    const int64_t *osts;
};

struct pfl_stripe_layout {
    const struct pfl_stripe_component *components;
    size_t count;
};

/** A zeroed one is empty. */
struct pfl_striping {
    VEC(struct pfl_stripe_component) components;
    VEC(int64_t) osts;
    VEC(size_t) firsts;   /**< The first component of each layout. */
    struct pfl_map by_id; /**< A file's last layout counts. */
};

/** Passes over other tables. */
MUST_USE pfl_error *pfl_striping_take(struct pfl_striping *striping, const struct pfl_batch *batch);
/** Follows the last batch, and comes before any look-up. */
void pfl_striping_conclude(struct pfl_striping *striping);
void pfl_striping_free(struct pfl_striping *striping);

/** It has no components if there is none. */
struct pfl_stripe_layout pfl_layout_of(const struct pfl_striping *striping, uint64_t id);
