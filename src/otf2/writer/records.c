// Writes any record by the catalogue: all definitions, and the events of bindings.
#include "otf2/writer/old_fields.h"

/** otf2_put() may write this far past a value. Events have room for that anyway, since they reserve their longest. */
enum { OVERSHOOT = 8, FIRST_LOCAL_DEFINITION = OTF2_DEF_STRING };

_Static_assert(PFL_OTF2_TYPE_UINT8 == (int)OTF2_U8 && PFL_OTF2_TYPE_LOCATION_GROUP == (int)OTF2_LOCATION_GROUP,
               "the public types are the codes that files use");

static const struct otf2_kind *kind_of(pfl_otf2_file file, unsigned id)
{
    if (id >= COUNT_OF(otf2_events) || file == PFL_OTF2_ANCHOR ||
        (file == PFL_OTF2_LOCAL_DEFINITIONS && id < FIRST_LOCAL_DEFINITION))
        return NULL;
    const struct otf2_kind *kind = file == PFL_OTF2_EVENTS ? &otf2_events[id] : &otf2_definitions[id];
    return kind->name ? kind : NULL;
}

const char *pfl_otf2_record_name(pfl_otf2_file file, unsigned id)
{
    const struct otf2_kind *kind = kind_of(file, id);
    return kind ? kind->name : NULL;
}

bool pfl_otf2_record_field(pfl_otf2_file file, unsigned id, unsigned index, struct pfl_otf2_field *out)
{
    const struct otf2_kind *kind = kind_of(file, id);
    for (unsigned i = 0; kind && i < kind->field_count; i++) {
        const struct otf2_field *field = &kind->fields[i];
        if (field->old || index-- != 0)
            continue;
        *out = (struct pfl_otf2_field){field->name, PFL_OTF2_NUMBER, PFL_OTF2_TYPE_NONE, field->count_type != 0};
        if (field->type >= OTF2_TEXT)
            out->shape = field->type == OTF2_TEXT ? PFL_OTF2_TEXT : PFL_OTF2_VALUE;
        else
            out->type = field->type == OTF2_TICK ? OTF2_U64 : (uint8_t)field->type;
        return true;
    }
    return false;
}

static bool in_range(unsigned type, uint64_t bits)
{
    bool compressed;
    unsigned unused = 64 - 8 * otf2_size_of(type, &compressed);
    if (type >= OTF2_I8 && type <= OTF2_I64)
        return (int64_t)(bits << unused) >> unused == (int64_t)bits;
    return bits << unused >> unused == bits;
}

static bool is_valid(enum otf2_type layout, struct pfl_otf2_value value)
{
    if (layout >= OTF2_TYPED && (value.type < OTF2_U8 || value.type >= OTF2_REFERENCES_END))
        return false;
    if (layout == OTF2_PROPERTY && value.key > UINT8_MAX)
        return false;
    return layout == OTF2_READING || in_range(layout >= OTF2_TYPED ? value.type : layout, value.bits);
}

static bool are_valid(const struct pfl_otf2_attributes *attributes)
{
    const struct pfl_otf2_value *values = attributes->values;
    for (uint32_t i = 0, largest = 0; values && i < attributes->count; largest = MAX(largest, values[i].key), i++) {
        if (!is_valid(OTF2_KEYED, values[i]))
            return false;
        for (uint32_t before = 0; values[i].key <= largest && before < i; before++)
            if (values[before].key == values[i].key)
                return false;
    }
    return values;
}

pfl_otf2_status otf2_begin_event(pfl_otf2_writer *writer, const struct pfl_otf2_attributes *attributes, uint64_t time,
                                 size_t size)
{
    CHECK(otf2_writer_status(writer));
    size_t count = attributes ? attributes->count : 0;
    if (writer->file != PFL_OTF2_EVENTS || (count && !are_valid(attributes)))
        return PFL_OTF2_INVALID;
    if (time < writer->at.time)
        return PFL_OTF2_TIME_BACKWARDS;
    size_t longest = otf2_longest(OTF2_U32) + count * otf2_longest(OTF2_KEYED), head = otf2_head_size(false, longest);
    size += count ? head + longest : 0;
    if (!otf2_event_fits(writer, size))
        CHECK(otf2_make_room(writer, OTF2_TIMESTAMP_SIZE + size, time));
    uint8_t *start = otf2_stamp_event(&writer->at, time), *pos = start;
    if (count) {
        pos = otf2_put(start + head, OTF2_U32, count);
        for (const struct pfl_otf2_value *value = attributes->values; count--; value++)
            pos = otf2_put_value(pos, OTF2_KEYED, value->key, value->type, value->bits);
        otf2_put_head(start, head, OTF2_ATTRIBUTE_LIST, pos);
    }
    writer->at.pos = pos;
    return PFL_OTF2_OK;
}

static size_t count_of(const struct otf2_field *field, const struct pfl_otf2_argument *argument)
{
    return field->count_type ? argument->value.bits : 1;
}

static struct pfl_otf2_value value_of(const struct otf2_field *field, const struct pfl_otf2_argument *argument,
                                      size_t index)
{
    if (!field->count_type)
        return argument->value;
    if (field->type >= OTF2_TYPED)
        return ((const struct pfl_otf2_value *)argument->at)[index];
    bool compressed, wide = otf2_size_of(field->type, &compressed) == sizeof(uint64_t);
    return (struct pfl_otf2_value){.bits = wide ? ((const uint64_t *)argument->at)[index]
                                                : ((const uint32_t *)argument->at)[index]};
}

// Adds a field's size as libotf2 reckons it, which decides the form of the length and where chunks end.
static pfl_otf2_status measure(const struct otf2_field *field, const struct pfl_otf2_argument *argument, bool exactly,
                               size_t *size)
{
    size_t count = count_of(field, argument);
    if (!argument->at && (field->type == OTF2_TEXT || (field->count_type && count)))
        return PFL_OTF2_INVALID;
    if (field->type == OTF2_TEXT) {
        *size += strlen(argument->at) + 1;
        return PFL_OTF2_OK;
    }
    if (field->count_type && !in_range(field->count_type, count))
        return PFL_OTF2_INVALID;
    if (field->count_type)
        *size += exactly ? otf2_exact_size(field->count_type, count) : otf2_longest(field->count_type);
    for (size_t i = 0; i < count; i++) {
        struct pfl_otf2_value value = value_of(field, argument, i);
        if (!is_valid(field->type, value))
            return PFL_OTF2_INVALID;
        *size +=
            exactly && field->type < OTF2_TYPED ? otf2_exact_size(field->type, value.bits) : otf2_longest(field->type);
    }
    return PFL_OTF2_OK;
}

static uint8_t *put_field(uint8_t *pos, const struct otf2_field *field, const struct pfl_otf2_argument *argument)
{
    if (field->type == OTF2_TEXT)
        return (uint8_t *)stpcpy((char *)pos, argument->at) + 1; // NOLINT(*NonNullParamChecker): measure() checked.
    if (field->count_type)
        pos = otf2_put(pos, field->count_type, argument->value.bits);
    for (size_t i = 0; i < count_of(field, argument); i++) {
        struct pfl_otf2_value value = value_of(field, argument, i);
        pos = otf2_put_value(pos, field->type, value.key, field->type >= OTF2_TYPED ? value.type : field->type,
                             value.bits);
    }
    return pos;
}

// Gives each field its argument. False if there are too few or too many.
static bool spread(const struct otf2_kind *kind, unsigned id, size_t count, const struct pfl_otf2_argument *arguments,
                   struct pfl_otf2_argument *fields)
{
    size_t taken = 0;
    for (unsigned i = 0; i < kind->field_count; i++) {
        if (!kind->fields[i].old && (taken == count || !arguments))
            return false;
        fields[i] = kind->fields[i].old ? (struct pfl_otf2_argument){0} : arguments[taken++];
    }
    for (unsigned i = 0; i < kind->field_count; i++)
        if (kind->fields[i].old)
            fields[i].value.bits = otf2_old_field(id, fields);
    return taken == count;
}

pfl_otf2_status otf2_begin_definition(pfl_otf2_writer *writer, size_t size)
{
    CHECK(otf2_make_room(writer, size + OVERSHOOT, 0));
    writer->at.count++;
    return PFL_OTF2_OK;
}

pfl_otf2_status otf2_note_location(pfl_otf2_writer *writer, uint64_t id, uint64_t events)
{
    struct otf2_defined_location location = {id, events && events != PFL_OTF2_UNDEFINED_64};
    return APPEND(&writer->archive->locations, location)
               ? PFL_OTF2_OK
               : otf2_fail(writer->archive, PFL_OTF2_NO_MEMORY, "", "out of memory");
}

pfl_otf2_status pfl_otf2_write(pfl_otf2_writer *writer, unsigned id, const struct pfl_otf2_attributes *attributes,
                               uint64_t time, size_t count, const struct pfl_otf2_argument *arguments)
{
    CHECK(otf2_writer_status(writer));
    const struct otf2_kind *kind = kind_of(writer->file, id);
    struct pfl_otf2_argument fields[OTF2_MOST_FIELDS] = {0};
    if (!kind || !spread(kind, id, count, arguments, fields))
        return PFL_OTF2_INVALID;
    bool is_event = writer->file == PFL_OTF2_EVENTS;
    size_t size = 0;
    for (unsigned i = 0; i < kind->field_count; i++)
        CHECK(measure(&kind->fields[i], &fields[i], !is_event, &size));
    size_t head = otf2_head_size(kind->bare, size);
    CHECK(is_event ? otf2_begin_event(writer, attributes, time, head + size)
                   : otf2_begin_definition(writer, head + size));
    uint8_t *start = writer->at.pos, *pos = start + head;
    for (unsigned i = 0; i < kind->field_count; i++)
        pos = put_field(pos, &kind->fields[i], &fields[i]);
    otf2_put_head(start, head, (uint8_t)id, pos);
    writer->at.pos = pos;
    if (writer->file != PFL_OTF2_GLOBAL_DEFINITIONS || id != OTF2_DEF_LOCATION)
        return PFL_OTF2_OK;
    return otf2_note_location(writer, fields[OTF2_FIELD(LOCATION, id)].value.bits,
                              fields[OTF2_FIELD(LOCATION, events)].value.bits);
}
