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

/** What a profile's metric measures. It decides a report's words, and whether a comparison may take rates. */
enum pfl_metric_kind {
    PFL_MEASURES_UNKNOWN,
    PFL_MEASURES_CPU,
    PFL_MEASURES_WALL,
    PFL_MEASURES_WAIT,       /**< Waiting for locks and the like: its time, or how often. */
    PFL_MEASURES_ALLOCATION, /**< Bytes or objects, whether or not they were freed since. */
    PFL_MEASURES_SNAPSHOT,   /**< What exists at one moment, such as the heap in use. */
};

/** As pfl_add_metric(), for a metric of `samples`. The unit is "ns", "bytes" or "events". */
MUST_USE pfl_error *pfl_add_profile_metric(struct pfl_source *source, pfl_name name, const char *unit,
                                           enum pfl_metric_kind kind);
enum pfl_metric_kind pfl_metric_kind(struct metrics_row metric);
