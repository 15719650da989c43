// Reads a list of events, on all threads.
#pragma once

#include "formats/chrome/trace.h"

/**
 * `*offset` is where the first event may start, and afterwards what follows the list: UINT64_MAX if the file ended
 * first. One that is `enclosed` in an object ends with its bracket. Any other ends with the file, and may have brackets
 * between its events.
 */
MUST_USE pfl_error *chrome_read_events(struct chrome_trace *trace, const struct pfl_job *job, bool enclosed,
                                       uint64_t *offset);
