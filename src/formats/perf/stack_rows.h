// Adds one scan's rows of `stacks`, `frames` and `binaries`, and tells what is wrong with the names that it met.
#pragma once

#include "formats/perf/naming.h"

/** What a scan has seen of a binary. */
struct perf_binary_note {
    bool met, listed, has_trouble, lacks_names;
};

struct perf_stack_rows {
    struct pfl_scan *scan;
    struct perf_naming *naming;
    struct pfl_stack_writer writer;
    struct perf_naming_scratch scratch; /**< For lines, if the sites were named without them. */
    VEC(struct perf_binary_note) notes; /**< By binary. */
    bool met_kernel;
};

/** Zero `rows` first. It may be called again with another naming of the same recording, whose numbers are the same. */
MUST_USE pfl_error *perf_stack_rows_attach(struct perf_stack_rows *rows, struct pfl_scan *scan,
                                           struct perf_naming *naming);
void perf_stack_rows_free(struct perf_stack_rows *rows);

/** Tells of the symbols that were missed, or are damaged. */
MUST_USE pfl_error *perf_count_name_losses(const struct perf_stack_rows *rows);

static inline bool perf_scan_wants_names(const struct pfl_scan *scan)
{
    return scan->tables[TABLE_frames] || scan->audit;
}

static inline bool perf_scan_wants_lines(const struct pfl_scan *scan)
{
    return pfl_scan_wants(scan, TABLE_frames, frames_file) || pfl_scan_wants(scan, TABLE_frames, frames_line);
}
