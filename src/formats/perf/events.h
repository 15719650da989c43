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

/** Where the fields of a sample's body lie that come before any of varying size. It has only those of its type. */
struct perf_sample_head {
    uint8_t ip, thread, time, cpu, period, size;
    bool has_only_chain; /**< A call chain follows them, and nothing else. */
};

struct perf_event {
    uint32_t type, attr_size;
    uint64_t config, period, sample_type, read_format, flags, branch_options, user_registers;
    struct perf_sample_head head;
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

/** Asks for the next few small records. What was read into a run has mostly left the fastest caches again. */
static ALWAYS_INLINE void perf_prefetch_records(const struct cursor *run)
{
    enum { LINE = 64, FIRST = 10 * LINE, END = 16 * LINE };
    if (cursor_left(run) < END)
        return;
#pragma GCC unroll 8
    for (size_t at = FIRST; at < END; at += LINE)
        __builtin_prefetch(run->pos + at);
}

/** The parts of perf_parse_sample() that many samples do without. */
uint32_t perf_event_of_sample(const struct perf_events *events, const uint8_t *body, size_t size);
bool perf_parse_rest_of_sample(const struct perf_event *event, const uint8_t *rest, size_t size, bool big_endian,
                               struct perf_sample *out);

/** False if the fields do not fit the record. There must be an event. */
static ALWAYS_INLINE bool perf_parse_sample(const struct perf_events *events, const struct perf_record *record,
                                            struct perf_sample *out)
{
    const uint8_t *body = record->body.pos;
    size_t size = cursor_left(&record->body);
    uint32_t index = events->list.count == 1 ? 0 : perf_event_of_sample(events, body, size);
    out->event = index;
    if (unlikely(index == PFL_NONE))
        return true;
    const struct perf_event *event = &events->list.at[index];
    const struct perf_sample_head *head = &event->head;
    if (unlikely(size < head->size))
        return false;
    uint64_t type = event->sample_type;
    bool big_endian = events->big_endian;
    out->mode = record->misc & MISC_MODE_MASK;
    out->ip = type & SAMPLE_IP ? load64(body + head->ip, big_endian) : 0;
    out->pid = type & SAMPLE_TID ? load32(body + head->thread, big_endian) : PFL_NONE;
    out->tid = type & SAMPLE_TID ? load32(body + head->thread + 4, big_endian) : PFL_NONE;
    out->time = type & SAMPLE_TIME ? load64(body + head->time, big_endian) : 0;
    out->cpu = type & SAMPLE_CPU ? load32(body + head->cpu, big_endian) : PFL_NONE;
    out->period = type & SAMPLE_PERIOD ? load64(body + head->period, big_endian) : event->period;
    out->readings = out->branches = out->registers = out->stack = out->payload = NULL;
    out->reading_count = out->branch_count = out->copy_size = out->stack_size = 0;
    const uint8_t *rest = body + head->size;
    size -= head->size;
    if (likely(head->has_only_chain && !event->wait_role && size >= sizeof(uint64_t))) {
        out->chain_length = load64(rest, big_endian);
        out->chain = rest + sizeof(uint64_t);
        return out->chain_length == size / sizeof(uint64_t) - 1 && out->time <= INT64_MAX;
    }
    return perf_parse_rest_of_sample(event, rest, size, big_endian, out);
}

/** One counter of a sample's READ field. */
void perf_reading_at(const struct perf_events *events, uint32_t event, const uint8_t *readings, size_t index,
                     uint64_t *value, uint64_t *id);

/** Takes the trailer off a kernel record other than a sample, and gives its thread (PFL_NONE if it has none) and time
 * (0). */
void perf_take_trailer(const struct perf_events *events, struct perf_record *record, uint32_t *pid, uint32_t *tid,
                       uint64_t *time);
