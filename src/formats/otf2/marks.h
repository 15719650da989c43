// Lets a second scan jump over the events that it has no use for. See `struct pfl_revisit`.
//
// Chunks decode on their own but for the call stack, so a mark is a place in the file and the stack at that place.
#pragma once

#include "import/reader.h"

struct otf2_marks {
    struct pfl_revisit *revisit; /**< NULL if there are no marks. */
    uint64_t next_offset;        /**< When the first scan leaves its next mark; UINT64_MAX on other scans. */
    uint64_t spacing;
    int64_t pause; /**< When the second scan comes to the end of a period; INT64_MAX on other scans. */
    size_t period, read;
};

struct otf2_location;

void otf2_marks_init(struct otf2_location *location);
/** Call it between two records, from `next_offset` on. */
MUST_USE pfl_error *otf2_leave_mark(struct otf2_location *location);
/** Call it after a timestamp, from `pause` on. It goes to the last mark before the next period, or ends the location.
 */
MUST_USE pfl_error *otf2_jump_ahead(struct otf2_location *location);
