// Reads the `args` of slices from the file again, and writes them as standard JSON without blanks.
#pragma once

#include "formats/chrome/trace.h"
#include "formats/chrome/window.h"

/** A zeroed one is ready. A track's events may lie in several stretches of the file, so it has several windows. */
struct chrome_args_reader {
    struct chrome_window windows[4];
    unsigned oldest;
    struct pfl_buffer text, first, scratch;
};

void chrome_args_reader_free(struct chrome_args_reader *reader);

/** Where a begin and its end have the same key, the end's value counts. */
MUST_USE pfl_error *chrome_read_args(struct chrome_args_reader *reader, struct pfl_source *source,
                                     const struct chrome_track *track, struct chrome_args args, pfl_name *out);
