#include "formats/perf/tracepoints.h"

enum { TRACING_MAGIC_SIZE = 10 };

// What follows the first `mark`; it has no address if there is none.
static struct pfl_str after(struct pfl_str text, const char *mark)
{
    const char *found = text.size ? memmem(text.at, text.size, mark, strlen(mark)) : NULL;
    size_t skipped = found ? (size_t)(found - text.at) + strlen(mark) : 0;
    return found ? (struct pfl_str){text.at + skipped, text.size - skipped} : (struct pfl_str){0};
}

static uint32_t leading_number(struct pfl_str text)
{
    uint32_t value = 0;
    for (size_t i = 0; i < text.size && text.at[i] >= '0' && text.at[i] <= '9'; i++)
        value = value * 10 + (uint32_t)(text.at[i] - '0');
    return value;
}

// A field's line reads "field:pid_t pid; offset:24; size:4; signed:1;", with tabs between.
static void find_fields(struct pfl_str format, struct perf_event *event)
{
    static const char *const marks[FIELD_COUNT] = {" common_flags;", " pid;", " prev_state;", " next_pid;"};
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        struct pfl_str rest = after(format, marks[i]);
        event->fields[i] =
            (struct perf_field){leading_number(after(rest, "offset:")), leading_number(after(rest, "size:"))};
    }
}

// A format starts with the lines "name: sched_switch" and "ID: 47".
static pfl_error *take_format(struct perf_recording *recording, struct pfl_str system, struct pfl_str format)
{
    struct pfl_str name = after(format, "name: "), id = after(name, "\nID: ");
    if (!id.at)
        return NULL;
    name.size -= id.size + strlen("\nID: ");
    for (size_t i = 0; i < recording->events.list.count; i++) {
        struct perf_event *event = &recording->events.list.at[i];
        if (!perf_event_is_tracepoint(event) || event->config != leading_number(id))
            continue;
        find_fields(format, event);
        if (!event->stem)
            TRY(pfl_internf(&recording->source->names, &event->stem, "%.*s:%.*s", STR_ARGS(system), STR_ARGS(name)));
    }
    return NULL;
}

pfl_error *perf_take_tracing_data(struct perf_recording *recording, struct cursor *in)
{
    take_bytes(in, TRACING_MAGIC_SIZE);
    take_string(in);                             // A version.
    take_bytes(in, 2 + sizeof(uint32_t));        // Byte order, word size and page size.
    for (int header = 0; header < 2; header++) { // Of pages, and of events.
        take_string(in);
        take_bytes(in, take64(in));
    }
    for (uint32_t own_formats = take32(in); own_formats && !in->overrun; own_formats--)
        take_bytes(in, take64(in));
    for (uint32_t systems = take32(in); systems && !in->overrun; systems--) {
        struct pfl_str system = take_string(in);
        for (uint32_t formats = take32(in); formats && !in->overrun; formats--)
            TRY(take_format(recording, system, take_padded(in, take64(in))));
    }
    return NULL;
}

bool perf_read_field(const struct perf_events *events, const struct perf_sample *sample, enum perf_field_name name,
                     uint64_t *out)
{
    struct perf_field field = events->list.at[sample->event].fields[name];
    if (!sample->payload || (field.size != 1 && field.size != 4 && field.size != 8))
        return false;
    struct cursor in = cursor_over(sample->payload, sample->payload_size, events->big_endian);
    take_bytes(&in, field.offset);
    *out = field.size == 1 ? take8(&in) : field.size == 4 ? take32(&in) : take64(&in);
    return !in.overrun;
}
