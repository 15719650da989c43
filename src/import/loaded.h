// For a reader that parses a whole file when it opens: keeps its samples and calls in memory, and serves every scan.
//
// Such a reader writes `probe` or `guess`, and an `open` that passes its parser to pfl_loaded_open(). The parser lists
// tracks and metrics (tracks.h), builds stacks with `loaded->stacks` (stacks.h), and calls the functions below.
// PFL_LOADED_READER fills in the rest of its descriptor. src/formats/folded is an example.
//
// A reader of profiles sets `reads_profiles`, lists its metrics with pfl_add_profile_metric(), the leading one first,
// and sets the source's `duration` if the file tells it.
#pragma once

#include "import/sample_spool.h"
#include "import/stacks.h"
#include "import/tracks.h"

struct pfl_loaded {
    struct pfl_source *source;
    const struct pfl_job *job;
    struct pfl_stack_builder stacks;
    VEC(struct pfl_loaded_track) tracks;
    int64_t first_time, total_weight;
    struct pfl_sample_spool spool; /**< For samples with times, once they are many. */
};

/** With --salvage, what was parsed before a failure is kept, if that is anything. */
MUST_USE pfl_error *pfl_loaded_open(struct pfl_source *source, const struct pfl_job *job,
                                    pfl_error *(*parse)(struct pfl_loaded *loaded));
/** The last step of pfl_loaded_open(), for those who fill a `struct pfl_loaded` of their own. */
MUST_USE pfl_error *pfl_loaded_finish(struct pfl_loaded *loaded);

/**
 * Samples may come in any order, and a `time` may be null. `labels` is 0, or the name of a JSON object whose values are
 * strings or numbers. In a source with `sums_samples`, a row without a `period` counts as one sample, and one
 * whose `period` is 0 stands for an unknown number.
 */
MUST_USE pfl_error *pfl_loaded_sample(struct pfl_loaded *loaded, struct samples_row sample);
/** For a source with `sums_samples`: sets the `period`, so that the weight stands for `count` samples. */
MUST_USE pfl_error *pfl_loaded_samples(struct pfl_loaded *loaded, struct samples_row sum, int64_t count);

/**
 * A track's entries and exits come in their order, and a time that goes back counts as the latest so far. They need the
 * metric `time`. An exit ends the innermost call, and its name may be 0.
 */
MUST_USE pfl_error *pfl_loaded_enter(struct pfl_loaded *loaded, uint32_t track, int64_t time, pfl_name name,
                                     pfl_name category);
MUST_USE pfl_error *pfl_loaded_leave(struct pfl_loaded *loaded, uint32_t track, int64_t time, pfl_name name);

void pfl_loaded_close(struct pfl_source *source);
pfl_error *pfl_loaded_first_time(struct pfl_source *source, const struct pfl_job *job, int64_t *out);
pfl_error *pfl_loaded_begin(struct pfl_scan *scan, uint32_t partition, void **cursor);
pfl_error *pfl_loaded_next(void *cursor, struct pfl_progress *progress);
void pfl_loaded_end(void *cursor);

#define PFL_LOADED_READER                                                                             \
    .scanned = PFL_LIST(&TABLE_samples, &TABLE_slices, &TABLE_call_paths), .close = pfl_loaded_close, \
    .first_time = pfl_loaded_first_time, .begin = pfl_loaded_begin, .next = pfl_loaded_next, .end = pfl_loaded_end
