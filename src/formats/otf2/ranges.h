// Lets several threads add up the calls of one large location. Its chunks are shared out in *ranges*, each a partition.
// A survey finds the calls that are open where a range begins. They end with the range before, and are resumed.
#pragma once

#include "formats/otf2/archive.h"

struct otf2_range {
    uint64_t start, end; /**< Offsets of chunks. The last range ends at UINT64_MAX, and one that is not used at 0. */
    VEC(uint32_t) open;  /**< The local ids of regions, from the outermost. */
};

/** A location that has too many of the archive's events for one thread. */
struct otf2_split {
    uint32_t track, count;
    struct otf2_range *_Atomic ranges; /**< NULL until it has been surveyed. */
};

/** Chooses the splits, and sets the source's `partitions`. */
MUST_USE pfl_error *otf2_plan_partitions(struct otf2_archive *archive, const struct pfl_job *job);
void otf2_free_splits(struct otf2_archive *archive);

/** The reader's `prepare`. */
MUST_USE pfl_error *otf2_survey_splits(const struct pfl_scan *scan);

/** What the partition of a location reads in this scan, counted from 0. */
const struct otf2_range *otf2_range_of(const struct pfl_scan *scan, uint32_t index, uint32_t *track);

extern const struct otf2_range otf2_whole_location;
