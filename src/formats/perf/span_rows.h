// Weighs one scan's switch samples by their spans, and adds its rows of `thread_spans`.
#pragma once

#include "formats/perf/decode.h"
#include "formats/perf/stack_rows.h"

struct perf_switch_sample {
    int64_t weight; /**< The length of its spans within the scan's window; PFL_NULL_I64 if it has none at all. */
    uint32_t stack; /**< The raw one, once the scan has met it. */
};

/** A zeroed one may be freed. */
struct perf_span_rows {
    struct perf_switch_sample *samples; /**< In file order. */
    size_t next_sample, next_span;
};

MUST_USE pfl_error *perf_span_rows_begin(struct perf_span_rows *rows, const struct pfl_scan *scan);
void perf_span_rows_free(struct perf_span_rows *rows);

/** Call it in file order for each sample whose event has a `wait_role`. False if the row is to be left out. */
bool perf_weigh_wait(struct perf_span_rows *rows, const struct pfl_scan *scan, const struct perf_decoded *sample,
                     struct samples_row *row);

/** Adds some more rows. Call it after the last sample. `stacks` may be NULL. */
MUST_USE pfl_error *perf_add_span_rows(struct perf_span_rows *rows, const struct pfl_scan *scan,
                                       struct pfl_stack_writer *stacks, bool *done);
