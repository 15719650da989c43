// Adds one scan's rows of `samples`, `markers`, `counters` and `slices`, run after run, and follows the counters.
#pragma once

#include "formats/perf/decode.h"
#include "formats/perf/span_rows.h"
#include "formats/perf/stack_rows.h"

struct perf_waiting {
    struct samples_row row;
    uint64_t turn;
};

/** The two longest periods of an event. */
struct perf_longest {
    int64_t first, second;
};

/** Zero it, and set the first group of members. */
struct perf_sample_rows {
    struct pfl_scan *scan;
    struct pfl_stack_writer *stacks; /**< NULL if the scan needs none. */
    bool numbers_all_stacks;         /**< Also those of the samples that the filter drops. */

    struct pfl_map counter_index; /**< (tid, id) to an index of `counter_values`. */
    VEC(uint64_t) counter_values;

    VEC(struct perf_longest) longest; /**< By event. */

    struct perf_span_rows spans;
    size_t next_span;
    pfl_name off_cpu_name;

    VEC(struct perf_waiting) waiting; /**< For time order. */
    uint64_t turn, released_up_to;

    pfl_name marker_names[MARKER_KINDS];
    int64_t cut[CUT_KINDS], broken, without_stack;
    uint32_t copy_size; /**< Of the copies that were too small. */
};

void perf_sample_rows_free(struct perf_sample_rows *rows);

MUST_USE pfl_error *perf_add_run_rows(struct perf_sample_rows *rows, const struct perf_run_contents *run);

/** Adds, in time order, the waiting samples that are no later than `time`. */
MUST_USE pfl_error *perf_release_samples(struct perf_sample_rows *rows, uint64_t time);

/** Tells of the stacks that are not whole. */
MUST_USE pfl_error *perf_count_stack_losses(const struct perf_sample_rows *rows);
/** Tells of each event whose total is nearly all from one sample, as a damaged period makes it. */
MUST_USE pfl_error *perf_count_lone_periods(const struct perf_sample_rows *rows);
