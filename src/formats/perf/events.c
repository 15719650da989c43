#include "formats/perf/events.h"

#include <inttypes.h>

#include "base/buffer.h"

enum { HARDWARE, SOFTWARE, TRACEPOINT, CACHE, RAW };
enum { CPU_CLOCK = 0, TASK_CLOCK = 1, CONTEXT_SWITCHES = 3, DUMMY = 9 };
enum { FIRST_ATTR_SIZE = 64, KNOWN_ATTR_SIZE = 112 };

// A big-endian compiler fills bit-fields from the top of each byte.
static uint64_t flags_of(const uint8_t *bytes, bool big_endian)
{
    uint64_t flags = 0;
    for (unsigned i = 0; i < 64; i++)
        flags |= (uint64_t)(bytes[i / 8] >> (big_endian ? 7 - i % 8 : i % 8) & 1) << i;
    return flags;
}

static size_t words(uint64_t fields)
{
    size_t count = 0;
    for (; fields; fields &= fields - 1)
        count++;
    return count * sizeof(uint64_t);
}

static struct perf_sample_head head_of(uint64_t type)
{
    struct perf_sample_head head = {.ip = (uint8_t)words(type & SAMPLE_IDENTIFIER)};
    head.thread = (uint8_t)(head.ip + words(type & SAMPLE_IP));
    head.time = (uint8_t)(head.thread + words(type & SAMPLE_TID));
    head.cpu = (uint8_t)(head.time + words(type & (SAMPLE_TIME | SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID)));
    head.period = (uint8_t)(head.cpu + words(type & SAMPLE_CPU));
    head.size = (uint8_t)(head.period + words(type & SAMPLE_PERIOD));
    head.has_only_chain = (type & ~(uint64_t)SAMPLE_IDENTIFIER) < SAMPLE_RAW &&
                          (type & (SAMPLE_READ | SAMPLE_CALLCHAIN)) == SAMPLE_CALLCHAIN;
    return head;
}

pfl_error *perf_events_add(struct perf_events *events, struct cursor *in)
{
    bool big = in->big_endian;
    uint32_t size = cursor_left(in) >= 8 ? load32(in->pos + 4, big) : 0;
    size = size ? size : FIRST_ATTR_SIZE;
    const uint8_t *stored = take_bytes(in, size < FIRST_ATTR_SIZE ? UINT64_MAX : size);
    if (!stored)
        return NULL;
    uint8_t attr[KNOWN_ATTR_SIZE] = {0}; // Fields that an older perf did not have are zero.
    memcpy(attr, stored, MIN(size, sizeof attr));
    return VEC_PUSH(&events->list, (struct perf_event){
                                       .type = load32(attr, big),
                                       .attr_size = size,
                                       .config = load64(attr + 8, big),
                                       .period = load64(attr + 16, big),
                                       .sample_type = load64(attr + 24, big),
                                       .head = head_of(load64(attr + 24, big)),
                                       .read_format = load64(attr + 32, big),
                                       .flags = flags_of(attr + 40, big),
                                       .branch_options = load64(attr + 72, big),
                                       .user_registers = load64(attr + 80, big),
                                       .clock = (int32_t)load32(attr + 92, big),
                                       .most_frames = load16(attr + 108, big),
                                   });
}

pfl_error *perf_events_add_ids(struct perf_events *events, struct cursor ids)
{
    while (cursor_left(&ids) >= sizeof(uint64_t))
        TRY(pfl_map_put(&events->by_id, 0, take64(&ids), events->list.count - 1));
    return NULL;
}

void perf_events_free(struct perf_events *events)
{
    free(events->list.at);
    pfl_map_free(&events->by_id);
}

bool perf_event_counts_time(const struct perf_event *event)
{
    return event->type == SOFTWARE && (event->config == CPU_CLOCK || event->config == TASK_CLOCK);
}

uint64_t perf_event_weight(const struct perf_event *event)
{
    bool hertz = perf_event_has(event, FLAG_FREQUENCY) && perf_event_counts_time(event) && event->period;
    return hertz ? 1000000000 / event->period : event->period;
}

bool perf_event_is_tracepoint(const struct perf_event *event)
{
    return event->type == TRACEPOINT;
}

bool perf_event_counts_switches(const struct perf_event *event)
{
    return event->type == SOFTWARE && event->config == CONTEXT_SWITCHES;
}

bool perf_event_is_dummy(const struct perf_event *event)
{
    return event->type == SOFTWARE && event->config == DUMMY;
}

static void make_up_stem(const struct perf_event *event, bool as_simpleperf, struct pfl_buffer *out)
{
    static const char *const hardware[] = {
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    static const char *const software[] = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                           "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                           "emulation-faults", "dummy"};
    if (as_simpleperf && event->type == HARDWARE && event->config == 0)
        pfl_puts(out, "cpu-cycles");
    else if (event->type == HARDWARE && (uint32_t)event->config < COUNT_OF(hardware))
        pfl_puts(out, hardware[(uint32_t)event->config]);
    else if (event->type == SOFTWARE && event->config < COUNT_OF(software))
        pfl_puts(out, software[event->config]);
    else if (event->type == TRACEPOINT)
        pfl_putf(out, "tracepoint-%" PRIu64, event->config);
    else if (event->type == RAW)
        pfl_putf(out, "r%" PRIx64, event->config);
    else
        pfl_putf(out, "type-%" PRIu32 "/config=0x%" PRIx64 "/", event->type, event->config);
}

// Terms that say how an event was sampled, and not what it counts.
static bool is_sampling_term(struct pfl_str term)
{
    static const char *const keys[] = {"freq=", "period=", "call-graph=", "stack-size=", "max-stack=", "time="};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (pfl_str_starts(term, keys[i]))
            return true;
    return false;
}

// `cpu-clock/freq=999/u` is `cpu-clock:u`, and `cpu/cycles,period=9/` is `cpu/cycles/`.
static void put_without_sampling_terms(const char *name, struct pfl_buffer *out)
{
    const char *first = strchr(name, '/'), *last = strrchr(name, '/');
    if (first == last || first + 1 == last) {
        pfl_puts(out, name);
        return;
    }
    pfl_put(out, name, (size_t)(first - name));
    bool has_terms = false;
    for (const char *at = first; at < last;) {
        struct pfl_str term = {at + 1, MIN(strcspn(at + 1, ","), (size_t)(last - at - 1))};
        at += term.size + 1;
        if (is_sampling_term(term))
            continue;
        pfl_putf(out, "%c%.*s", has_terms ? ',' : '/', STR_ARGS(term));
        has_terms = true;
    }
    pfl_putf(out, "%s%s", has_terms ? "/" : last[1] && last[1] != ':' ? ":" : "", last + 1);
}

pfl_error *perf_events_name(struct perf_events *events, bool as_simpleperf, struct pfl_dict *names)
{
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < events->list.count; i++) {
        struct perf_event *event = &events->list.at[i];
        if (!pfl_dict_str(names, event->name).size) {
            pfl_buffer_set(&text, "%s", pfl_dict_cstr(names, event->stem));
            if (!text.size)
                make_up_stem(event, as_simpleperf, &text);
            if (perf_event_has(event, FLAG_EXCLUDE_KERNEL) != perf_event_has(event, FLAG_EXCLUDE_USER))
                pfl_puts(&text, perf_event_has(event, FLAG_EXCLUDE_KERNEL) ? ":u" : ":k");
        } else {
            text.size = 0;
            put_without_sampling_terms(pfl_dict_cstr(names, event->name), &text);
        }
        TRY(pfl_intern(names, pfl_buffer_str(&text), &event->name));
    }
    return pfl_buffer_check(&text);
}

pfl_error *perf_events_tell_apart(struct perf_events *events, struct pfl_dict *names)
{
    SCOPED_MAP(uses);
    for (size_t i = 0; i < events->list.count; i++) {
        struct perf_event *event = &events->list.at[i];
        if (event->part_of) {
            event->name = event->part_of->name;
            continue;
        }
        uint32_t use = pfl_map_get(&uses, 0, event->name) + 1;
        TRY(pfl_map_put(&uses, 0, event->name, use));
        if (use) // Adding the two up would count the same work twice.
            TRY(pfl_internf(names, &event->name, "%s#%" PRIu32, pfl_dict_cstr(names, event->name), use + 1));
    }
    return NULL;
}

bool perf_events_have_ids(const struct perf_events *events)
{
    return events->list.at[0].sample_type & (SAMPLE_IDENTIFIER | SAMPLE_ID);
}

// All events put their id in the same place. Records that perf made up have id 0, and go to the first.
static uint32_t event_of(const struct perf_events *events, struct cursor body, bool is_sample)
{
    if (events->list.count == 1 || !perf_events_have_ids(events))
        return 0;
    uint64_t type = events->list.at[0].sample_type;
    bool at_edge = type & SAMPLE_IDENTIFIER;
    if (is_sample)
        take_bytes(&body, at_edge ? 0 : words(type & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR)));
    else
        take_bytes(&body, cursor_left(&body) - 8 - (at_edge ? 0 : words(type & (SAMPLE_STREAM_ID | SAMPLE_CPU))));
    uint64_t id = take64(&body);
    uint32_t event = pfl_map_get(&events->by_id, 0, id);
    return event == PFL_NONE && id == 0 ? 0 : event;
}

static size_t reading_size(uint64_t format)
{
    return sizeof(uint64_t) + words(format & (READ_ID | READ_LOST));
}

static void take_readings(struct cursor *in, uint64_t format, struct perf_sample *out)
{
    size_t times = words(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    if (format & READ_GROUP) {
        out->reading_count = take64(in);
        take_bytes(in, times);
        out->readings = take_items(in, out->reading_count, reading_size(format));
    } else {
        out->reading_count = 1;
        out->readings = take_bytes(in, reading_size(format) + times);
    }
    if (!(format & READ_ID)) // Without ids they cannot be followed, and the period stands.
        out->readings = NULL;
}

void perf_reading_at(const struct perf_events *events, uint32_t event, const uint8_t *readings, size_t index,
                     uint64_t *value, uint64_t *id)
{
    uint64_t format = events->list.at[event].read_format;
    const uint8_t *at = readings + index * reading_size(format);
    size_t between = format & READ_GROUP ? 0 : words(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    *value = load64(at, events->big_endian);
    *id = load64(at + sizeof(uint64_t) + between, events->big_endian);
}

static void take_stacks(struct cursor *in, const struct perf_event *event, struct perf_sample *out)
{
    uint64_t type = event->sample_type;
    if (type & SAMPLE_RAW) {
        out->payload_size = take32(in);
        out->payload = take_bytes(in, out->payload_size);
    }
    if (type & SAMPLE_BRANCH_STACK) {
        out->branch_count = take64(in);
        take_bytes(in, words(event->branch_options & BRANCH_HW_INDEX));
        out->branches = take_items(in, out->branch_count, BRANCH_ENTRY_SIZE);
        take_items(in, out->branch_count, words(event->branch_options & BRANCH_COUNTERS));
    }
    if (type & SAMPLE_REGS_USER) {
        out->registers_abi = take64(in);
        out->registers = out->registers_abi ? take_bytes(in, words(event->user_registers)) : NULL;
    }
    if (type & SAMPLE_STACK_USER) {
        uint64_t room = out->copy_size = take64(in);
        out->stack = take_bytes(in, room);
        out->stack_size = room ? take64(in) : 0;
        in->overrun |= out->stack_size > room;
    }
}

// From perf 6.16 the thread, the time off the CPU and the chain are in the payload, and the sample's own are those of
// whatever ran when the wait ended. Totals come last, with times that mean nothing.
static bool take_measured_wait(struct perf_sample *out, bool big_endian)
{
    if (out->payload) {
        struct cursor in = cursor_over(out->payload, out->payload_size, big_endian);
        out->pid = take32(&in);
        out->tid = take32(&in);
        out->period = take64(&in);
        out->chain_length = take64(&in);
        out->chain = take_items(&in, out->chain_length, sizeof(uint64_t));
        if (in.overrun)
            return false;
        out->mode = MODE_USER;
        out->ip = out->chain_length > 1 ? load64(out->chain + sizeof(uint64_t), big_endian) : 0;
        out->registers = NULL;
        out->time -= out->time <= INT64_MAX && out->period < out->time ? out->period : 0;
    }
    out->time = MIN(out->time, PERF_TIMELESS);
    return true;
}

uint32_t perf_event_of_sample(const struct perf_events *events, const uint8_t *body, size_t size)
{
    return event_of(events, cursor_over(body, size, events->big_endian), true);
}

// The fields after the user stack are of no use here, so they are not read.
bool perf_parse_rest_of_sample(const struct perf_event *event, const uint8_t *rest, size_t size, bool big_endian,
                               struct perf_sample *out)
{
    struct cursor in = cursor_over(rest, size, big_endian);
    uint64_t type = event->sample_type;
    if (unlikely(type & SAMPLE_READ))
        take_readings(&in, event->read_format, out);
    out->chain_length = type & SAMPLE_CALLCHAIN ? take64(&in) : 0;
    out->chain = take_items(&in, out->chain_length, sizeof(uint64_t));
    if (type & (SAMPLE_RAW | SAMPLE_BRANCH_STACK | SAMPLE_REGS_USER | SAMPLE_STACK_USER))
        take_stacks(&in, event, out);
    // Where all fields are known, bytes to spare mean that a damaged size has swallowed the records after this one.
    bool all_known = (type & ~(uint64_t)SAMPLE_IDENTIFIER) < SAMPLE_WEIGHT;
    in.overrun |= all_known && !(type & SAMPLE_BRANCH_STACK) && cursor_left(&in) >= PERF_RECORD_HEADER_SIZE;
    if (unlikely(event->wait_role == WAIT_MEASURED) && !in.overrun)
        return take_measured_wait(out, big_endian);
    return !in.overrun && out->time <= INT64_MAX;
}

void perf_take_trailer(const struct perf_events *events, struct perf_record *record, uint32_t *pid, uint32_t *tid,
                       uint64_t *time)
{
    *pid = *tid = PFL_NONE;
    *time = 0;
    if (!events->list.count || !perf_event_has(&events->list.at[0], FLAG_SAMPLE_ID_ALL))
        return;
    uint32_t event = event_of(events, record->body, false);
    if (event == PFL_NONE)
        return;
    uint64_t type = events->list.at[event].sample_type;
    size_t size =
        words(type & (SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER));
    if (size > cursor_left(&record->body)) {
        record->body.overrun = true;
        return;
    }
    record->body.end -= size;
    struct cursor trailer = cursor_over(record->body.end, size, events->big_endian);
    if (type & SAMPLE_TID) {
        *pid = take32(&trailer);
        *tid = take32(&trailer);
    }
    *time = type & SAMPLE_TIME ? take64(&trailer) : 0;
}
