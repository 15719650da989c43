// An open overhead trace, and its scan.
#pragma once

#include "formats/litmus/timestamp.h"
#include "import/reader.h"

struct ft_trace {
    struct ft_file file;
    double cpu_mhz; /**< NaN if unknown. */
    uint32_t event; /**< The id that --event names, or PFL_NONE. */
    pfl_name cycles, ns;
    pfl_name events[FT_IDS];
};

MUST_USE pfl_error *ft_scan_begin(struct pfl_scan *scan, uint32_t partition, void **cursor);
MUST_USE pfl_error *ft_scan_next(void *cursor, struct pfl_progress *progress);
void ft_scan_end(void *cursor);
