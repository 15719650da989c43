#include "formats/jfr/types.h"

#include <inttypes.h>

enum { DEEPEST = 16 };

#define SAMPLED "startTime", "sampledThread", "stackTrace", "state"
#define OF_THREAD "startTime", "eventThread", "stackTrace"

static const struct {
    const char *name, *slots[JFR_SLOTS];
} roles[JFR_ROLES] = {
    [JFR_THREAD] = {"java.lang.Thread", {"osName", "osThreadId", "javaName", "javaThreadId", "virtual"}},
    [JFR_STACK] = {"jdk.types.StackTrace", {"truncated", "frames"}},
    [JFR_FRAME] = {"jdk.types.StackFrame", {"method", "lineNumber"}},
    [JFR_METHOD] = {"jdk.types.Method", {"type", "name", "descriptor"}},
    [JFR_CLASS] = {"java.lang.Class", {"name"}},
    [JFR_RECORDING] = {"jdk.ActiveRecording"},
    [JFR_SETTING] = {"jdk.ActiveSetting", {"startTime", "id", "name", "value"}},
    [JFR_JVM] = {"jdk.JVMInformation", {"jvmName", "jvmVersion", "jvmArguments", "javaArguments", "pid"}},
    [JFR_THREAD_START] = {"jdk.ThreadStart", {"thread"}},
    [JFR_LOST_SAMPLES] = {"jdk.CPUTimeSamplesLost", {"lostSamples"}},
    [JFR_LOST_BYTES] = {"jdk.DataLoss", {"amount"}},
    [JFR_EXECUTION] = {"jdk.ExecutionSample", {SAMPLED}},
    [JFR_NATIVE] = {"jdk.NativeMethodSample", {SAMPLED}},
    [JFR_CPU_TIME] = {"jdk.CPUTimeSample", {OF_THREAD, NULL, "samplingPeriod"}},
    [JFR_WALL] = {"profiler.WallClockSample", {SAMPLED, "samples", "timeSpan"}},
    [JFR_ALLOCATION] = {"jdk.ObjectAllocationSample", {OF_THREAD, "objectClass", "weight"}},
    [JFR_IN_NEW_TLAB] = {"jdk.ObjectAllocationInNewTLAB", {OF_THREAD, "objectClass", "tlabSize", "allocationSize"}},
    [JFR_OUTSIDE_TLAB] = {"jdk.ObjectAllocationOutsideTLAB", {OF_THREAD, "objectClass", "allocationSize"}},
    [JFR_MONITOR] = {"jdk.JavaMonitorEnter", {OF_THREAD, "monitorClass", "duration"}},
    [JFR_PARK] = {"jdk.ThreadPark", {OF_THREAD, "parkedClass", "duration"}},
};

static const struct {
    const char *name;
    enum jfr_form form;
} primitives[] = {{"long", JFR_INTEGER}, {"int", JFR_INTEGER},   {"short", JFR_INTEGER},
                  {"char", JFR_INTEGER}, {"byte", JFR_BYTE},     {"boolean", JFR_BYTE},
                  {"float", JFR_FLOAT},  {"double", JFR_DOUBLE}, {"java.lang.String", JFR_STRING}};

void jfr_types_free(struct jfr_types *types)
{
    free(types->list.at);
    free(types->fields.at);
    pfl_map_free(&types->numbers);
    pfl_buffer_free(&types->bytes);
    *types = (struct jfr_types){0};
}

/** The metadata is a table of strings, and then a tree of elements, whose names and attributes are its indexes. */
struct reading {
    struct jfr_types *types;
    struct cursor in;
    const char *path;
    uint64_t end; /**< In the file. */
    struct pfl_buffer text;
    VEC(size_t) starts; /**< Of each string in `text`, where a NUL follows it. */
};

struct attributes {
    const char *name, *id, *class, *is_key, *dimension;
};

static uint64_t place_of(const struct reading *reading)
{
    return reading->end - cursor_left(&reading->in);
}

static pfl_error *take_index(struct reading *reading, const char **out)
{
    uint64_t place = place_of(reading), index = jfr_take_integer(&reading->in);
    if (reading->in.overrun)
        return pfl_corrupt(reading->path, place, "the metadata ends inside an element");
    if (index >= reading->starts.count)
        return pfl_corrupt(reading->path, place, "the metadata refers to string %" PRIu64 ", but has %zu", index,
                           reading->starts.count);
    *out = reading->text.at + reading->starts.at[index];
    return NULL;
}

static pfl_error *take_attributes(struct reading *reading, struct attributes *out)
{
    *out = (struct attributes){"", "", "", "", ""};
    for (uint64_t count = jfr_take_integer(&reading->in); count; count--) {
        const char *key, *value;
        TRY(take_index(reading, &key));
        TRY(take_index(reading, &value));
        out->name = strcmp(key, "name") == 0 ? value : out->name;
        out->id = strcmp(key, "id") == 0 ? value : out->id;
        out->class = strcmp(key, "class") == 0 ? value : out->class;
        out->is_key = strcmp(key, "constantPool") == 0 ? value : out->is_key;
        out->dimension = strcmp(key, "dimension") == 0 ? value : out->dimension;
    }
    return NULL;
}

static pfl_error *add_type(struct jfr_types *types, struct attributes attributes)
{
    struct jfr_type type = {(uint32_t)types->list.count, .first_field = (uint32_t)types->fields.count};
    for (enum jfr_role role = JFR_UNWANTED + 1; role < JFR_ROLES; role++)
        type.role = strcmp(attributes.name, roles[role].name) == 0 ? role : type.role;
    for (size_t i = 0; i < COUNT_OF(primitives); i++)
        type.form = strcmp(attributes.name, primitives[i].name) == 0 ? primitives[i].form : type.form;
    types->of_async_profiler |= pfl_str_starts(pfl_cstr(attributes.name), "profiler.");
    TRY(pfl_map_put(&types->numbers, 0, strtoull(attributes.id, NULL, 10), type.number));
    return VEC_PUSH(&types->list, type);
}

static pfl_error *add_field(struct jfr_types *types, struct attributes attributes)
{
    struct jfr_type *type = &types->list.at[types->list.count - 1];
    struct jfr_field field = {.type_id = strtoull(attributes.class, NULL, 10),
                              .is_key = strcmp(attributes.is_key, "true") == 0,
                              .is_array = strcmp(attributes.dimension, "1") == 0};
    const char *const *slots = roles[type->role].slots;
    while (field.slot < JFR_SLOTS && !(slots[field.slot] && strcmp(slots[field.slot], attributes.name) == 0))
        field.slot++;
    TRY(VEC_PUSH(&types->fields, field));
    type->field_count++;
    return NULL;
}

static pfl_error *take_element(struct reading *reading, const char *parent, unsigned depth)
{
    if (depth > DEEPEST)
        return pfl_corrupt(reading->path, place_of(reading), "the metadata is nested more than %d deep", DEEPEST);
    const char *name;
    struct attributes attributes;
    TRY(take_index(reading, &name));
    TRY(take_attributes(reading, &attributes));
    if (strcmp(name, "class") == 0)
        TRY(add_type(reading->types, attributes));
    if (strcmp(name, "field") == 0 && strcmp(parent, "class") == 0)
        TRY(add_field(reading->types, attributes));
    for (uint64_t count = jfr_take_integer(&reading->in); count; count--)
        TRY(take_element(reading, name, depth + 1));
    return NULL;
}

// Every field takes a byte at least, so the time that a value takes to read is bounded by its size.
static pfl_error *link_fields(struct jfr_types *types, struct jfr_type *type, const char *path, uint64_t offset)
{
    type->only_integers = type->form == JFR_STRUCT;
    for (uint32_t i = 0; i < type->field_count; i++) {
        struct jfr_field *field = &types->fields.at[type->first_field + i];
        type->fields = field - i;
        field->type = jfr_type_of(types, field->type_id);
        if (!field->type || (!field->is_key && field->type->form == JFR_STRUCT && !field->type->field_count))
            return pfl_corrupt(path, offset,
                               "the metadata gives a field the type %" PRIu64 ", which it does not describe",
                               field->type_id);
        field->is_integer = !field->is_array && (field->is_key || field->type->form == JFR_INTEGER);
        type->only_integers &= field->is_integer;
        if (field->slot < JFR_SLOTS)
            type->of_slot[field->slot] = field;
    }
    return NULL;
}

static pfl_error *take_metadata(struct reading *reading)
{
    uint64_t start = place_of(reading);
    for (uint64_t count = jfr_take_integer(&reading->in); count; count--) {
        uint64_t place = place_of(reading);
        TRY(VEC_PUSH(&reading->starts, reading->text.size));
        jfr_take_string(&reading->in, &reading->text);
        pfl_putc(&reading->text, 0);
        if (reading->in.overrun)
            return pfl_corrupt(reading->path, place, "a string of the metadata has no encoding, or runs past its end");
    }
    TRY(pfl_buffer_check(&reading->text));
    TRY(take_element(reading, "", 0));
    for (size_t i = 0; i < reading->types->list.count; i++)
        TRY(link_fields(reading->types, &reading->types->list.at[i], reading->path, start));
    return NULL;
}

pfl_error *jfr_read_types(struct jfr_types *types, struct cursor in, const char *path, uint64_t offset)
{
    struct pfl_str bytes = {(const char *)in.pos, cursor_left(&in)};
    if (bytes.size && pfl_str_order(bytes, pfl_buffer_str(&types->bytes)) == 0)
        return NULL;
    jfr_types_free(types);
    struct reading reading = {types, in, path, offset + bytes.size};
    pfl_error *error = take_metadata(&reading);
    pfl_buffer_free(&reading.text);
    free(reading.starts.at);
    TRY(error);
    pfl_put_str(&types->bytes, bytes);
    return pfl_buffer_check(&types->bytes);
}

static uint64_t take_field(struct cursor *in, const struct jfr_field *field, unsigned depth);

static void skip_value(struct cursor *in, const struct jfr_type *type, unsigned depth)
{
    static const size_t sizes[] = {[JFR_BYTE] = 1, [JFR_FLOAT] = 4, [JFR_DOUBLE] = 8};
    if (type->form == JFR_STRING)
        jfr_take_string(in, NULL);
    else if (type->form == JFR_INTEGER)
        jfr_take_integer(in);
    else if (type->form != JFR_STRUCT || depth > DEEPEST)
        jfr_advance(in, type->form == JFR_STRUCT ? SIZE_MAX : sizes[type->form]);
    for (uint32_t i = 0; type->form == JFR_STRUCT && i < type->field_count && !in->overrun; i++)
        take_field(in, &type->fields[i], depth + 1);
}

static uint64_t take_field(struct cursor *in, const struct jfr_field *field, unsigned depth)
{
    if (field->is_integer)
        return jfr_take_integer(in);
    if (!field->is_array && field->type->form == JFR_BYTE)
        return take8(in);
    uint64_t before_end = cursor_left(in), count = field->is_array ? jfr_take_integer(in) : 1;
    if (count > cursor_left(in)) {
        jfr_advance(in, SIZE_MAX);
    } else if (field->is_key || field->type->only_integers) {
        struct cursor own = *in; // A copy can stay in registers.
        jfr_skip_integers(&own, count * (field->is_key ? 1 : field->type->field_count));
        *in = own;
    } else {
        for (; count && !in->overrun; count--)
            skip_value(in, field->type, depth);
    }
    return before_end;
}

uint64_t jfr_take_field(struct cursor *in, const struct jfr_field *field)
{
    return take_field(in, field, 0);
}

static ALWAYS_INLINE void take_fields(struct cursor *in, const struct jfr_type *type, uint32_t count,
                                      struct jfr_values *out)
{
    for (uint32_t i = 0; i < count && !in->overrun; i++) {
        const struct jfr_field *field = &type->fields[i];
        out->of[field->slot] = field->is_integer ? jfr_take_integer(in) : take_field(in, field, 0);
    }
}

struct jfr_values jfr_peek_value(struct cursor in, const struct jfr_type *type)
{
    struct jfr_values values = {0};
    bool ends_in_array = type->field_count && type->fields[type->field_count - 1].is_array;
    take_fields(&in, type, type->field_count - ends_in_array, &values);
    if (ends_in_array)
        values.of[type->fields[type->field_count - 1].slot] = cursor_left(&in);
    return values;
}

struct jfr_values jfr_take_value(struct cursor *in, const struct jfr_type *type)
{
    struct jfr_values values = {0};
    if (type->form == JFR_STRUCT)
        take_fields(in, type, type->field_count, &values);
    else
        skip_value(in, type, 0);
    return values;
}
