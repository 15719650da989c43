// The second pass: a pipeline that reads and decodes runs in parallel, and commits them in order.
#pragma once

#include "import/reader.h"

MUST_USE pfl_error *perf_scan_begin(struct pfl_scan *scan, uint32_t partition, void **cursor);
MUST_USE pfl_error *perf_scan_next(void *cursor, struct pfl_progress *progress);
void perf_scan_end(void *cursor);
