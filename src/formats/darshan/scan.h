// One pass over the modules of a log, in the order of their slots.
//
// Consumers may rely on this order: all rows of a module are handed over before any of the next, a module's header
// record before its other records, and a row of `dxt_records` before its segments.
#pragma once

#include "formats/darshan/log.h"
#include "formats/darshan/words.h"

/** After the name of a layer, these name its counters and the categories of its slices. */
#define DARSHAN_READ " read"
#define DARSHAN_WRITE " write"

/** The DXT record whose segments are being read. Pairs are for writes, then reads. */
struct darshan_trace {
    struct dxt_records_row record;
    int64_t writes_left, reads_left;
    pfl_name operations[2], categories[2];
    bool kept;
};

struct darshan_scan {
    struct pfl_scan *scan;
    const struct darshan_log *log;
    const struct darshan_names *names; /**< Empty if no name is needed. */
    struct darshan_mount_finder mounts;
    size_t name_place, name_guess;
    int64_t traces;
    struct darshan_rooms rooms;

    // Of the module at hand:
    unsigned slot;
    const struct darshan_module *module;
    const struct darshan_part *part;
    struct darshan_unpacker *unpacker;
    bool had_header, timed_waits;
    struct darshan_trace trace;
    struct darshan_layout layout;
    struct darshan_plan plan;
    struct darshan_part_scan *parts[PFL_MOST_PARTS]; /**< Made when they are first needed. */
};

/** Lets a module's sink work ahead, if the request has a reducer for its records. */
void darshan_offer_parts(const struct darshan_scan *scan, struct darshan_sink *sink);
void darshan_free_parts(struct darshan_scan *scan);

pfl_table_bits darshan_tables_of(const struct darshan_module *module);

/** Sets `layout` and `plan`. */
void darshan_expect_counters(struct darshan_scan *scan, const struct darshan_module *module, uint32_t version);

// The sinks of the kinds of records. Their context is a darshan_scan.
MUST_USE pfl_error *darshan_take_counters(void *context, struct cursor *in, size_t *need);
MUST_USE pfl_error *darshan_take_autoperf(void *context, struct cursor *in, size_t *need);
MUST_USE pfl_error *darshan_take_lustre(void *context, struct cursor *in, size_t *need);
MUST_USE pfl_error *darshan_take_heatmap(void *context, struct cursor *in, size_t *need);
MUST_USE pfl_error *darshan_take_dxt(void *context, struct cursor *in, size_t *need);

/** The start of every record. */
struct darshan_record {
    uint64_t id;
    int64_t rank;
    struct pfl_str name;
    bool kept; /**< By the options. */
};

/** Takes an id and a rank, which must be there, and checks the rank. */
MUST_USE pfl_error *darshan_take_record(const struct darshan_scan *scan, struct cursor *in, struct darshan_record *out);
MUST_USE pfl_error *darshan_check_rank(const struct darshan_scan *scan, int64_t rank);
/** Fails unless a stored count is from 0 to `most`. */
MUST_USE pfl_error *darshan_check_count(const struct darshan_scan *scan, int64_t count, int64_t most, const char *what);

/** A record that all ranks share is every rank's. */
static inline bool darshan_keeps(const struct darshan_scan *scan, int64_t rank, struct pfl_str name)
{
    return (rank < 0 || pfl_filter_keeps_track(scan->scan->filter, (uint32_t)rank)) &&
           (!scan->log->patterns.list.count || darshan_patterns_keep(&scan->log->patterns, name.at));
}

static inline struct mounts_row darshan_find_mount(struct darshan_scan *scan, struct pfl_str name)
{
    return darshan_mount_of(&scan->mounts, scan->scan->source->held.of[TABLE_mounts], name);
}

/** Whether `in` is shorter than `size`, which is then what the sink needs. */
static inline bool darshan_lacks(const struct cursor *in, size_t size, size_t *need)
{
    *need = cursor_left(in) < size ? size : 0;
    return *need != 0;
}

static inline double load_double(const void *at, bool big_endian)
{
    uint64_t bits = load64(at, big_endian);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline double take_double(struct cursor *in)
{
    const uint8_t *at = take_bytes(in, sizeof(double));
    return at ? load_double(at, in->big_endian) : 0;
}
