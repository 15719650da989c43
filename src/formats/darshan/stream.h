// The careful way through one stream: any compression and any length, in little memory, with exact errors.
#pragma once

#include "formats/darshan/region.h"

struct darshan_stream;

/** `start` counts from the region's start, and `before` is what the region has unpacked to so far. One that
 * `is_long` is checked beforehand only when salvaging. */
MUST_USE pfl_error *darshan_stream_open(const struct darshan_region *region, const struct pfl_job *job, uint64_t start,
                                        uint64_t before, bool is_long, struct darshan_stream **out);
void darshan_stream_close(struct darshan_stream **stream);

/** Gives the next bytes, valid until the next call, and how far into the region they reach. */
MUST_USE pfl_error *darshan_stream_next(struct darshan_stream *stream, struct pfl_str *out, uint64_t *position,
                                        bool *ended);
