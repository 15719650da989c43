// The careful path: decodes an event by the catalogue, maps its ids, and adds it to each table that it belongs in.
#include <inttypes.h>

#include "formats/otf2/describe.h"
#include "formats/otf2/location.h"
#include "import/stacks.h"
#include "table/schemas/otf2.h"

static const struct pfl_loss_kind unknown_event = {
    "unknown_event", "an event is of an unknown type", "events are of unknown types",
    "they are rows of type UNKNOWN in `events`; a newer perfloom may read them", true};

// OTF2 1.5 had a sample event under the id that is now CALLING_CONTEXT_ENTER, with other fields.
static bool is_known(const struct otf2_archive *archive, uint8_t id)
{
    return otf2_events[id].name && (id < OTF2_EVENT_CALLING_CONTEXT_ENTER || archive->major_version >= 2);
}

bool otf2_needs_event(const struct otf2_location *location, uint8_t id)
{
    const struct pfl_scan *scan = location->scan;
    if (scan->tables[TABLE_events] || (location->with_exchanges && otf2_is_exchange(id)) ||
        (scan->tables[TABLE_file_accesses] && otf2_is_access(id)))
        return true;
    switch (id) {
    case OTF2_EVENT_ENTER:
    case OTF2_EVENT_LEAVE:
    case OTF2_EVENT_CALLING_CONTEXT_ENTER:
    case OTF2_EVENT_CALLING_CONTEXT_LEAVE:
    case OTF2_EVENT_OMP_TASK_SWITCH:
    case OTF2_EVENT_THREAD_TASK_SWITCH:
    case OTF2_EVENT_THREAD_TEAM_BEGIN:
    case OTF2_EVENT_THREAD_TEAM_END:
        return location->with_calls;
    case OTF2_EVENT_MPI_SEND:
    case OTF2_EVENT_MPI_ISEND:
        return scan->audit || scan->tables[TABLE_messages];
    case OTF2_EVENT_METRIC:
        return scan->audit || scan->tables[TABLE_counters] || scan->tables[TABLE_readings];
    case OTF2_EVENT_CALLING_CONTEXT_SAMPLE:
        return scan->audit || scan->tables[TABLE_samples];
    default:
        return scan->audit && !otf2_events[id].bare;
    }
}

COLD static pfl_error *count_missing(struct otf2_location *location, enum otf2_type type, uint64_t id)
{
    return pfl_lose(&location->scan->losses, &otf2_missing_definition, 1, "%s %" PRIu64 " in %s",
                    otf2_reference_noun(type), id, location->file.input.path);
}

static inline pfl_error *map_reference(struct otf2_location *location, struct otf2_value *value)
{
    if (!otf2_is_reference(value->type) || otf2_is_undefined(*value))
        return NULL;
    value->bits = otf2_global_id(&location->local, value->type, value->bits);
    if (likely(pfl_map_get(&location->archive->index, value->type, value->bits) != PFL_NONE) ||
        otf2_is_undefined(*value))
        return NULL;
    return count_missing(location, value->type, value->bits);
}

static pfl_error *take_attributes(struct otf2_location *location, struct otf2_raw *raw)
{
    struct otf2_record *list = &location->attributes;
    TRY(otf2_file_decode(&location->file, raw, &otf2_attribute_list, list));
    list->tail = (struct pfl_str){0}; // The window moves on before the event comes.
    location->has_attributes = true;
    for (size_t i = 0; i < list->list.count; i++) {
        struct otf2_value key = {list->list.at[i].key, 0, OTF2_ATTRIBUTE};
        TRY(map_reference(location, &key));
        list->list.at[i].key = (uint32_t)key.bits;
        TRY(map_reference(location, &list->list.at[i]));
    }
    return NULL;
}

static pfl_error *map_fields(struct otf2_location *location)
{
    struct otf2_record *record = &location->record;
    for (unsigned i = 0; i < record->present; i++) {
        const struct otf2_field *field = &record->kind->fields[i];
        struct otf2_value *value = &record->values[i];
        if (field->type == OTF2_TICK) {
            struct otf2_interval interval = otf2_local_interval(&location->local, value->bits);
            value->bits = otf2_correct(&interval, value->bits);
        } else if (!field->count_type) {
            TRY(map_reference(location, value));
        } else if (otf2_is_reference(field->type)) {
            for (size_t item = 0; item < record->list.count; item++)
                TRY(map_reference(location, &record->list.at[item]));
        }
    }
    return NULL;
}

static pfl_error *add_event(struct otf2_location *location, uint8_t id, bool known)
{
    const struct pfl_scan *scan = location->scan;
    const struct otf2_archive *archive = location->archive;
    const struct otf2_record *record = &location->record;
    struct events_row row = {location->track, location->time, location->tick, archive->event_types[known ? id : 0]};
    if (scan->filter->picks_event_type && scan->filter->metric != row.type)
        return NULL;
    for (unsigned i = 0; !row.name && i < record->present; i++)
        if (otf2_is_reference(record->values[i].type))
            row.name = otf2_name_of(archive, record->values[i].type, record->values[i].bits);
    if (pfl_scan_wants(scan, TABLE_events, events_fields))
        row.fields = known ? otf2_describe_fields(archive, record, &location->fields_text)
                           : pfl_cstr(pfl_buffer_set(&location->fields_text, "{\"id\":%u}", id));
    if (pfl_scan_wants(scan, TABLE_events, events_attributes) && location->has_attributes)
        row.attributes = otf2_describe_attributes(archive, &location->attributes, &location->attributes_text);
    if (pfl_scan_wants(scan, TABLE_events, events_record)) {
        location->bytes.size = 0;
        if (location->has_attributes)
            otf2_encode(&location->bytes, OTF2_ATTRIBUTE_LIST, &location->attributes);
        otf2_encode(&location->bytes, id, record);
        row.record = pfl_buffer_str(&location->bytes);
    }
    if (location->fields_text.failed || location->attributes_text.failed || location->bytes.failed)
        return pfl_no_memory();
    return events_add(scan->tables[TABLE_events], row);
}

static pfl_error *add_message(struct otf2_location *location)
{
    const struct otf2_value *values = location->record.values;
    struct otf2_value bytes = values[OTF2_FIELD(MPI_SEND, bytes)], tag = values[OTF2_FIELD(MPI_SEND, tag)];
    uint64_t communicator = values[OTF2_FIELD(MPI_SEND, communicator)].bits;
    struct messages_row row = {
        .sender = location->track,
        .time = location->time,
        .bytes = otf2_bytes_of(bytes),
        .tag = otf2_is_undefined(tag) ? PFL_NULL_I64 : (int64_t)tag.bits,
        .communicator = otf2_name_of(location->archive, OTF2_COMM, communicator),
    };
    TRY(otf2_find_peer(location->archive, location->track, communicator, values[OTF2_FIELD(MPI_SEND, receiver)].bits,
                       &location->sides, &row.receiver));
    return messages_add(location->scan->tables[TABLE_messages], row);
}

static pfl_error *add_sample(struct otf2_location *location)
{
    const struct otf2_archive *archive = location->archive;
    const struct otf2_value *values = location->record.values;
    uint64_t generator_id = values[OTF2_FIELD(CALLING_CONTEXT_SAMPLE, generator)].bits;
    const struct otf2_definition *generator = otf2_find(archive, OTF2_INTERRUPT_GENERATOR, generator_id);
    const struct otf2_definition *context =
        otf2_find(archive, OTF2_CALLING_CONTEXT, values[OTF2_FIELD(CALLING_CONTEXT_SAMPLE, context)].bits);
    struct samples_row row = {.track = location->track,
                              .time = location->time,
                              .event = archive->other_samples,
                              .period = PFL_NULL_I64,
                              .weight = 1,
                              .stack = context ? context->derived : PFL_NONE,
                              .cpu = PFL_NONE};
    if (generator) {
        uint64_t period = generator->field[OTF2_FIELD(INTERRUPT_GENERATOR, period)];
        row.event = generator->name;
        row.period = period > INT64_MAX ? PFL_NULL_I64 : (int64_t)period;
        row.weight = otf2_sample_weight(generator);
    }
    return pfl_add_sample(location->scan, row);
}

static pfl_error *add_rows(struct otf2_location *location, uint8_t id, bool known)
{
    struct pfl_batch *const *tables = location->scan->tables;
    if (tables[TABLE_events])
        TRY(add_event(location, id, known));
    if (tables[TABLE_messages] && (id == OTF2_EVENT_MPI_SEND || id == OTF2_EVENT_MPI_ISEND))
        return add_message(location);
    return tables[TABLE_samples] && known && id == OTF2_EVENT_CALLING_CONTEXT_SAMPLE ? add_sample(location) : NULL;
}

// EZTrace leaves its own outermost region inside the one in which it shuts down, and then leaves that.
static bool is_eztraces_end(const struct otf2_location *location, pfl_name left, pfl_name innermost)
{
    const char *a = pfl_dict_cstr(&location->scan->source->names, left);
    const char *b = pfl_dict_cstr(&location->scan->source->names, innermost);
    return (strcmp(a, "Working") == 0 && strcmp(b, "EZTrace finalize") == 0) ||
           (strcmp(b, "Working") == 0 && strcmp(a, "EZTrace finalize") == 0);
}

// A region that is not defined stays out of the cache, so that every use of it is counted. So does one with a meaning.
static pfl_error *enter_or_leave(struct otf2_location *location, bool enter, uint64_t region_id, uint32_t key)
{
    const struct otf2_definition *region = otf2_find(location->archive, OTF2_REGION, region_id);
    pfl_name name = region ? region->name : 0, innermost = pfl_slices_top(&location->calls.slices)->callee.name;
    if (!region)
        TRY(otf2_stand_in_name(location->archive, OTF2_REGION, region_id, &name));
    enum otf2_meaning meaning = location->with_exchanges && region ? region->meaning : OTF2_PLAIN;
    if (enter)
        return otf2_calls_enter(&location->calls, region && !meaning ? key : 0, name, region ? region->derived : 0,
                                location->now);
    if (innermost != name && is_eztraces_end(location, name, innermost))
        name = innermost;
    else if (innermost == name && meaning)
        TRY(otf2_leave_meaningful(location, meaning));
    return otf2_calls_leave(&location->calls, name, location->now);
}

static pfl_error *follow_calls(struct otf2_location *location, uint8_t id, uint64_t unmapped)
{
    const struct otf2_value *values = location->record.values;
    switch (id) {
    case OTF2_EVENT_ENTER:
    case OTF2_EVENT_LEAVE:
        return enter_or_leave(location, id == OTF2_EVENT_ENTER, values[0].bits, (uint32_t)unmapped + 1);
    case OTF2_EVENT_CALLING_CONTEXT_ENTER:
    case OTF2_EVENT_CALLING_CONTEXT_LEAVE: {
        const struct otf2_definition *context = otf2_find(location->archive, OTF2_CALLING_CONTEXT, values[0].bits);
        uint64_t region = context ? context->field[OTF2_FIELD(CALLING_CONTEXT, region)] : OTF2_UNDEFINED;
        return enter_or_leave(location, id == OTF2_EVENT_CALLING_CONTEXT_ENTER, region, 0);
    }
    case OTF2_EVENT_OMP_TASK_SWITCH:
    case OTF2_EVENT_THREAD_TASK_SWITCH: {
        // A task is its creating thread and a generation, which is 0 for the implicit one. OMP_ packs both in one.
        struct otf2_task task = {.id = values[0].bits};
        if (id == OTF2_EVENT_THREAD_TASK_SWITCH) {
            task.team = (uint32_t)values[OTF2_FIELD(THREAD_TASK_SWITCH, team)].bits;
            task.id = values[OTF2_FIELD(THREAD_TASK_SWITCH, creator)].bits << 32 |
                      values[OTF2_FIELD(THREAD_TASK_SWITCH, generation)].bits;
        }
        task.is_explicit = (uint32_t)task.id != 0;
        return otf2_calls_switch(&location->calls, task, location->now);
    }
    case OTF2_EVENT_THREAD_TEAM_BEGIN:
        return otf2_calls_begin_team(&location->calls);
    case OTF2_EVENT_THREAD_TEAM_END:
        otf2_calls_end_team(&location->calls);
        return NULL;
    default:
        return NULL;
    }
}

// These tables pair an event with earlier ones, so they also see those before the filter's window.
static pfl_error *follow(struct otf2_location *location, uint8_t id, uint64_t unmapped)
{
    struct pfl_batch *const *tables = location->scan->tables;
    if (id == OTF2_EVENT_METRIC)
        return tables[TABLE_counters] || tables[TABLE_readings] ? otf2_take_metric(location) : NULL;
    if (tables[TABLE_file_accesses] && otf2_is_access(id))
        TRY(otf2_take_access(location, id));
    if (location->with_exchanges)
        TRY(otf2_take_exchange(location, id));
    if (!location->with_calls)
        return NULL;
    TRY(follow_calls(location, id, unmapped));
    bool returned = location->calls.slices.stack.count < location->exchanges.height;
    return returned ? otf2_end_exchange_call(location, location->now) : NULL;
}

pfl_error *otf2_take_event(struct otf2_location *location, struct otf2_raw *raw)
{
    static const struct otf2_kind no_fields = {.name = "UNKNOWN"};
    if (!location->needed[raw->id] && !otf2_events[raw->id].bare)
        return NULL;
    if (raw->id == OTF2_ATTRIBUTE_LIST)
        return take_attributes(location, raw);
    bool known = is_known(location->archive, raw->id);
    if (!known)
        TRY(pfl_lose(&location->scan->losses, &unknown_event, 1, "type %u", raw->id));
    TRY(otf2_file_decode(&location->file, raw, known ? &otf2_events[raw->id] : &no_fields, &location->record));
    uint64_t unmapped = location->record.values[0].bits;
    if (location->needed[raw->id])
        TRY(map_fields(location));
    if (pfl_filter_keeps_time(location->scan->filter, location->time))
        TRY(add_rows(location, raw->id, known));
    location->has_attributes = false;
    return known ? follow(location, raw->id, unmapped) : NULL;
}
