// Sums of time by a kind and two names.
#pragma once

#include "base/dict.h"
#include "base/vec.h"

struct pfl_tally_row {
    uint32_t kind;
    pfl_name name, other;
    int64_t count, duration, part; /**< `part` is a second sum, for what its user likes. */
};

/** A zeroed one is empty. */
struct pfl_tally {
    struct pfl_map index;
    VEC(struct pfl_tally_row) rows;
};

#define SCOPED_TALLY(name) SCOPED(pfl_tally_free) struct pfl_tally name = {0}

void pfl_tally_free(struct pfl_tally *tally);
MUST_USE pfl_error *pfl_tally_add(struct pfl_tally *tally, struct pfl_tally_row more);
/** Puts the longest first, and ties in the order of their text. Nothing may be added afterwards. */
void pfl_tally_sort(struct pfl_tally *tally, const struct pfl_dict *names);
