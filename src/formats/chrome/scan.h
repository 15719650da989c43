// Serves the tables of an open trace. See `struct pfl_reader`.
#pragma once

#include "import/reader.h"

pfl_error *chrome_begin_scan(struct pfl_scan *scan, uint32_t partition, void **cursor);
pfl_error *chrome_continue_scan(void *cursor, struct pfl_progress *progress);
void chrome_end_scan(void *cursor);
