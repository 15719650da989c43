// Samples that wait in a temporary file, so that a long recording needs no more memory than a short one.
#pragma once

#include "base/input.h"
#include "import/reader.h"

/** A zeroed one is empty. */
struct pfl_sample_spool {
    struct pfl_input file;
    size_t unspooled; /**< How many samples with a time have come since the last were put away. */
    bool is_unusable; /**< There is no place to write, so samples stay in memory. */
};

/** The samples of one track that are in the spool. Free `at`. */
typedef VEC(struct pfl_extent) pfl_spooled;

/** Counts a sample. True if it is time to put those in memory away. */
bool pfl_spool_is_due(struct pfl_sample_spool *spool, const char *path);

MUST_USE pfl_error *pfl_spool_put(struct pfl_sample_spool *spool, pfl_spooled *spooled, const struct samples_row *rows,
                                  size_t count);

/** Passes the samples of one of a track's extents to pfl_add_sample(). Any thread may call it. */
MUST_USE pfl_error *pfl_spool_replay(const struct pfl_sample_spool *spool, struct pfl_extent extent,
                                     struct pfl_scan *scan);
