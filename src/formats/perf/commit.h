// The serial half of a scan: numbers stacks and frames, follows counters, and adds the rows, run after run.
#pragma once

#include "formats/perf/known.h"
#include "formats/perf/sites.h"

struct perf_waiting {
    struct samples_row row;
    uint64_t turn;
};

/** The two longest periods of an event. */
struct perf_longest {
    int64_t first, second;
};

/** Zero it and set `scan`, `sites.scan` and `known`. */
struct perf_committer {
    struct pfl_scan *scan;
    struct perf_sites sites;

    struct perf_known *known;
    uint32_t stack_count;
    VEC(uint32_t) paths[PERF_STRANDS]; /**< By depth, the stacks of each strand that decoding did not know. */

    struct pfl_map counter_index; /**< (tid, id) to an index of `counter_values`. */
    VEC(uint64_t) counter_values;

    VEC(struct perf_longest) longest; /**< By event. */

    size_t next_span;
    pfl_name off_cpu_name;

    VEC(struct perf_waiting) waiting; /**< For time order. */
    uint64_t turn, released_up_to;

    pfl_name marker_names[MARKER_KINDS];
    int64_t cut[CUT_KINDS], broken, without_stack;
    uint32_t stack_room; /**< Of the copies that were too small. */
};

void perf_committer_free(struct perf_committer *committer);

MUST_USE pfl_error *perf_commit_run(struct perf_committer *committer, const struct perf_decoded_run *run);

/** Adds, in time order, the waiting samples that are no later than `time`. */
MUST_USE pfl_error *perf_release_samples(struct perf_committer *committer, uint64_t time);

/** Tells of the stacks that are not whole. */
MUST_USE pfl_error *perf_count_stack_losses(const struct perf_committer *committer);
/** Tells of each event whose total is nearly all from one sample, as a damaged period makes it. */
MUST_USE pfl_error *perf_count_lone_periods(const struct perf_committer *committer);
