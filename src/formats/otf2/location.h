// Reads one location's events. The fast path takes timestamps, entries and exits, and steps over what no table needs.
// The short path takes MPI events and attributes, and checks metrics for it. Both leave anything else, and anything
// odd, to the careful path, which can read every record on its own.
#pragma once

#include "formats/otf2/accesses.h"
#include "formats/otf2/exchanges.h"
#include "formats/otf2/local.h"
#include "formats/otf2/ranges.h"
#include "import/work_log.h"

/** A reference that the short path has found to be defined. */
struct otf2_checked {
    uint64_t key; /**< Its local id, above its type. */
    uint64_t id;
};

struct otf2_location {
    struct pfl_scan *scan;
    const struct otf2_archive *archive;
    uint32_t track;
    const struct otf2_range *range;
    struct otf2_file file;
    struct otf2_local local;

    struct otf2_interval interval;
    struct otf2_linear_clock linear;
    uint64_t raw, tick; /**< The last timestamp, and corrected. The fast path does not keep `tick`. */
    int64_t time;       /**< The last timestamp's time. PFL_NULL_I64 before the first. */
    int64_t now;        /**< The latest time so far: slices need a clock that never goes back. */
    int64_t pause;      /**< The careful path takes the first timestamp from here on, to begin or cut the work log. */
    bool done;

    bool with_calls, with_exchanges;
    struct otf2_calls calls;
    struct pfl_work_log work; /**< In use once it has a sink. */

    struct otf2_exchanges exchanges;
    struct otf2_accesses accesses;
    struct pfl_map reading_index;    /**< (member's place, metric) to an index of `readings`. */
    VEC(struct otf2_value) readings; /**< The last of each counter. */

    /** By record id: the fast path steps over it if the byte after the id is below this. */
    uint8_t skip_below[256];
    bool needed[256]; /**< By record id: the careful path has a use for it. */
    struct otf2_checked checked[64];

    struct otf2_known_region *known_regions; /**< A cache for scans of `events` alone. May be NULL. */
    struct otf2_record record, attributes;
    bool has_attributes;
    struct pfl_map sides;
    struct pfl_buffer fields_text, attributes_text, bytes;
};

MUST_USE pfl_error *otf2_location_begin(struct pfl_scan *scan, uint32_t track, const struct otf2_range *range,
                                        struct otf2_location *out);
MUST_USE pfl_error *otf2_location_next(struct otf2_location *location, struct pfl_progress *progress);
void otf2_location_end(struct otf2_location *location);

MUST_USE static inline pfl_error *otf2_cut_work(struct otf2_location *location)
{
    return location->work.sink ? pfl_work_log_cut(&location->work, location->now) : NULL;
}

/** A compressed id of at most four bytes, plus one. */
static ALWAYS_INLINE uint64_t otf2_key_at(const uint8_t *bytes, size_t width)
{
    static const uint32_t masks[] = {0, 0xff, 0xffff, 0xffffff, 0xffffffff};
    return (load32(bytes, false) & masks[width]) + UINT64_C(1);
}

/** Reads up to the first timestamp, and leaves its time in `time`. */
MUST_USE pfl_error *otf2_location_first_time(struct otf2_location *location);

/** Runs until the window or the batch of slices ends, or it meets a record for the careful path. */
void otf2_fast_path(struct otf2_location *location);

/** Whether no table needs this metric event, and it is sound. It lies in the fast path's part of the window. */
bool otf2_may_skip_metric(struct otf2_location *location, const uint8_t *record);
/** Takes the MPI events that come next, if any, and the exit from their call. */
MUST_USE pfl_error *otf2_short_path(struct otf2_location *location, bool *taken);

/** The careful path for an attribute list or an event. */
MUST_USE pfl_error *otf2_take_event(struct otf2_location *location, struct otf2_raw *raw);
/** Takes the decoded record of a metric event. */
MUST_USE pfl_error *otf2_take_metric(struct otf2_location *location);
/** Whether the careful path has any use for events of this type. */
bool otf2_needs_event(const struct otf2_location *location, uint8_t id);
