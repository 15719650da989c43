// Lists a source's tracks and metrics, while it opens.
#pragma once

#include "import/reader.h"

/** A track of which nothing is known. Set what the recording tells, and add it. */
static inline struct tracks_row pfl_blank_track(void)
{
    return (struct tracks_row){.pid = PFL_NULL_I64,
                               .tid = PFL_NULL_I64,
                               .rank = PFL_NULL_I64,
                               .location = PFL_NULL_U64,
                               .start = PFL_NULL_I64,
                               .end = PFL_NULL_I64};
}

/** Gives the track the next number. `out` may be NULL. */
MUST_USE pfl_error *pfl_add_track(struct pfl_source *source, struct tracks_row track, uint32_t *out);

/** The first metric that has any cost leads a report. `unit` may be NULL. */
MUST_USE pfl_error *pfl_add_metric(struct pfl_source *source, pfl_name name, const char *unit, pfl_table table,
                                   double scale);
