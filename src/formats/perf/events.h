// The events of a recording: their attrs, ids and names, and the records that they lay out.
#pragma once

#include "base/bytes.h"
#include "base/dict.h"
#include "base/vec.h"
#include "formats/perf/layout.h"

/** What the samples of an event say about waiting. */
enum perf_wait_role {
    WAIT_NONE,
    WAIT_EVERY_SWITCH,
    WAIT_SOME_SWITCHES, /**< Picked by count. */
    WAIT_WAKING,
    WAIT_MEASURED /**< Of `perf record --off-cpu`: the period is the time off the CPU. */
};

/** The time of a sample that sums up waits. It comes after all changes to threads and mappings. */
#define PERF_TIMELESS INT64_MAX

/** A place in a tracepoint's payload. The size is 0 if it has no such field. */
struct perf_field {
    uint32_t offset, size;
};

enum perf_field_name { FIELD_FLAGS, FIELD_PID, FIELD_PREV_STATE, FIELD_NEXT_PID, FIELD_COUNT };

struct perf_event {
    uint32_t type, attr_size;
    uint64_t config, period, sample_type, read_format, flags, branch_options, user_registers;
    int32_t clock;
    uint16_t most_frames; /**< 0 for the kernel's default. */
    pfl_name name;
    pfl_name stem; /**< Its name without modifiers, if the file gives only that. */
    bool sampled;
    const struct perf_event *part_of; /**< On a hybrid CPU, the earlier event that it is added to; or NULL. */
    uint64_t longest_chain;           /**< Among its samples, markers included. */
    enum perf_wait_role wait_role;
    struct perf_field fields[FIELD_COUNT];
};

struct perf_events {
    VEC(struct perf_event) list;
    struct pfl_map by_id;
    bool big_endian;
};

struct perf_record {
    uint32_t type;
    uint16_t misc;
    struct cursor body;
};

/** Pointers are into the record. */
struct perf_sample {
    uint32_t event; /**< PFL_NONE if its id is unknown; then nothing else is set. */
    enum perf_mode mode;
    uint64_t ip, time, period;
    uint32_t pid, tid, cpu; /**< PFL_NONE if not recorded. */
    const uint8_t *readings, *chain, *branches, *registers, *stack, *payload;
    uint32_t payload_size;
    uint64_t reading_count, chain_length, branch_count, registers_abi;
    uint64_t copy_size, stack_size; /**< How much of the stack was asked for, and how much there was. */
};

static inline bool perf_event_has(const struct perf_event *event, enum perf_flag flag)
{
    return event->flags >> flag & 1;
}

/** Reads an attr of whatever size from `in`, which is left after it. */
MUST_USE pfl_error *perf_events_add(struct perf_events *events, struct cursor *in);
/** Gives the newest event the ids that fill `ids`. */
MUST_USE pfl_error *perf_events_add_ids(struct perf_events *events, struct cursor ids);
/** Names the events that the file did not name. */
MUST_USE pfl_error *perf_events_name(struct perf_events *events, bool as_simpleperf, struct pfl_dict *names);
/** Gives each event a name of its own, which its parts share. */
MUST_USE pfl_error *perf_events_tell_apart(struct perf_events *events, struct pfl_dict *names);
void perf_events_free(struct perf_events *events);

/** What a sample weighs that has no period of its own. The attr's `period` may be a frequency. */
uint64_t perf_event_weight(const struct perf_event *event);
bool perf_event_counts_time(const struct perf_event *event);
bool perf_event_is_tracepoint(const struct perf_event *event);
bool perf_event_counts_switches(const struct perf_event *event);
/** Whether it only carries the side records. */
bool perf_event_is_dummy(const struct perf_event *event);
/** Whether records tell which event they are of. */
bool perf_events_have_ids(const struct perf_events *events);

static inline bool perf_is_marker(uint32_t type)
{
    return type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE || type == RECORD_LOST ||
           type == RECORD_LOST_SAMPLES;
}

/** Takes the next record of a run, which holds only whole ones. */
static inline struct perf_record perf_take_record(struct cursor *run)
{
    uint16_t size = load16(run->pos + 6, run->big_endian);
    struct perf_record record = {
        load32(run->pos, run->big_endian), load16(run->pos + 4, run->big_endian),
        cursor_over(run->pos + PERF_RECORD_HEADER_SIZE, size - PERF_RECORD_HEADER_SIZE, run->big_endian)};
    run->pos += size;
    return record;
}

/** False if the fields do not fit the record. There must be an event. */
bool perf_parse_sample(const struct perf_events *events, const struct perf_record *record, struct perf_sample *out);

/** One counter of a sample's READ field. */
void perf_reading_at(const struct perf_events *events, uint32_t event, const uint8_t *readings, size_t index,
                     uint64_t *value, uint64_t *id);

/** Takes the trailer off a kernel record other than a sample, and gives its thread (PFL_NONE if it has none) and time
 * (0). */
void perf_take_trailer(const struct perf_events *events, struct perf_record *record, uint32_t *pid, uint32_t *tid,
                       uint64_t *time);
