#include "formats/chrome/event.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/bytes.h"

void chrome_decoder_free(struct chrome_decoder *decoder)
{
    free(decoder->records.events.at);
    free(decoder->records.gpu.at);
    pfl_buffer_free(&decoder->text);
    pfl_buffer_free(&decoder->other_text);
}

// A string's text, or any other value as it is written.
static void put_text(struct pfl_buffer *out, struct pfl_str value)
{
    if (pfl_json_is_string(value))
        pfl_json_unescape(value, out);
    else
        pfl_put_str(out, value);
}

static __attribute__((noinline)) pfl_error *learn_name(struct chrome_decoder *decoder, struct pfl_str value,
                                                       struct chrome_known_name *known)
{
    decoder->text.size = 0;
    put_text(&decoder->text, value);
    TRY(pfl_buffer_check(&decoder->text));
    struct pfl_str text = pfl_str_is(value, "null") ? (struct pfl_str){0} : pfl_buffer_str(&decoder->text);
    known->role = pfl_torch_role_of(text);
    return pfl_intern(decoder->names, text, &known->name);
}

// A short value is known by its bytes, and a long one by a hash of 128 bits.
static ALWAYS_INLINE pfl_error *look_up(struct chrome_decoder *decoder, struct pfl_str value,
                                        const struct chrome_known_name **out)
{
    uint64_t first = load64(value.at, false), second = 0;
    if (value.size <= 8) {
        first <<= 64 - 8 * value.size;
    } else if (value.size <= 16) {
        second = load64(value.at + value.size - 8, false);
    } else {
        XXH128_hash_t hash = XXH3_128bits(value.at, value.size);
        first = hash.low64;
        second = hash.high64;
    }
    struct chrome_known_name *known = &decoder->known[pfl_hash(first, second) % COUNT_OF(decoder->known)];
    *out = known;
    if (likely(known->words[0] == first && known->words[1] == second && known->size == value.size))
        return NULL;
    struct chrome_known_name learnt = {{first, second}, (uint32_t)value.size};
    TRY(learn_name(decoder, value, &learnt));
    *known = learnt;
    return NULL;
}

static ALWAYS_INLINE pfl_error *name_of(struct chrome_decoder *decoder, struct pfl_str value, pfl_name *out)
{
    const struct chrome_known_name *known;
    if (!value.at)
        return NULL;
    TRY(look_up(decoder, value, &known));
    *out = known->name;
    return NULL;
}

static uint64_t hash_id(struct pfl_str value, uint64_t seed)
{
    value = chrome_unquoted(value);
    return XXH3_64bits_withSeed(value.at, value.size, seed);
}

static uint64_t id_of(const struct chrome_fields *fields, pfl_name pid)
{
    if (!chrome_has(fields, FIELD_ID2))
        return hash_id(chrome_field(fields, FIELD_ID), 0);
    struct pfl_str local = pfl_json_get(fields->of[FIELD_ID2], "local");
    return local.at ? hash_id(local, (uint64_t)pid + 1) : hash_id(pfl_json_get(fields->of[FIELD_ID2], "global"), 0);
}

static pfl_error *add(struct chrome_decoder *decoder, struct chrome_event *event, enum chrome_kind kind)
{
    event->kind = kind;
    return VEC_PUSH(&decoder->records.events, *event);
}

static pfl_error *add_metadata(struct chrome_decoder *decoder, const struct chrome_fields *fields,
                               struct chrome_event *event)
{
    struct pfl_str what = pfl_dict_str(decoder->names, event->name), args = chrome_field(fields, FIELD_ARGS);
    bool of_thread = pfl_str_is(what, "thread_name"), is_label = pfl_str_is(what, "process_labels");
    if (!of_thread && !is_label && !pfl_str_is(what, "process_name"))
        return NULL;
    decoder->text.size = 0;
    put_text(&decoder->text, pfl_json_get(args, is_label ? "labels" : "name"));
    TRY(pfl_buffer_check(&decoder->text));
    while (pfl_str_ends(pfl_buffer_str(&decoder->text), " "))
        decoder->text.size--;
    if (!decoder->text.size)
        return NULL;
    TRY(pfl_intern(decoder->names, pfl_buffer_str(&decoder->text), &event->name));
    return add(decoder, event, of_thread ? CHROME_THREAD_NAME : is_label ? CHROME_PROCESS_LABEL : CHROME_PROCESS_NAME);
}

static pfl_error *add_counters(struct chrome_decoder *decoder, const struct chrome_fields *fields,
                               struct chrome_event *event)
{
    struct pfl_buffer *name = &decoder->other_text;
    name->size = 0;
    pfl_put_str(name, pfl_dict_str(decoder->names, event->name));
    if (chrome_has(fields, FIELD_ID)) {
        pfl_putc(name, ' ');
        put_text(name, fields->of[FIELD_ID]);
    }
    pfl_puts(name, name->size ? " " : "");
    size_t common = name->size;
    for (struct pfl_json_items items = {chrome_field(fields, FIELD_ARGS)}; pfl_json_next(&items) && items.key.at;) {
        struct pfl_str number = chrome_unquoted(items.value);
        char *end;
        event->value = strtod(number.at, &end);
        if (!number.size || end != number.at + number.size)
            continue;
        name->size = common;
        put_text(name, items.key);
        TRY(pfl_buffer_check(name));
        TRY(pfl_intern(decoder->names, pfl_buffer_str(name), &event->name));
        TRY(add(decoder, event, CHROME_COUNTER));
    }
    return NULL;
}

// Others have a category "kernel" too, but only PyTorch says on which device, or of which launch.
static ALWAYS_INLINE pfl_error *add_span(struct chrome_decoder *decoder, const struct chrome_fields *fields,
                                         enum pfl_torch_role role, struct chrome_event *event)
{
    bool is_activity = (role == PFL_TORCH_KERNEL || role == PFL_TORCH_MEMORY) &&
                       (chrome_has(fields, FIELD_DEVICE) || chrome_has(fields, FIELD_CORRELATION));
    // MTIA's runtime has one category for its calls on the host and for its waits on a device.
    if (unlikely(role == PFL_TORCH_OTHER && chrome_has(fields, FIELD_DEVICE)) &&
        pfl_json_is(chrome_field(fields, FIELD_CAT), "mtia_runtime"))
        role = PFL_TORCH_DEVICE_NOTE;
    if (!is_activity && !(role == PFL_TORCH_API_CALL && chrome_has(fields, FIELD_CORRELATION)))
        return add(decoder, event, role == PFL_TORCH_DEVICE_NOTE ? CHROME_DEVICE_NOTE : CHROME_SPAN);
    struct chrome_gpu_args gpu = {PFL_NULL_I64, PFL_NULL_I64};
    chrome_read_number(chrome_field(fields, FIELD_CORRELATION), 0, &gpu.correlation);
    if (is_activity) {
        if (!chrome_read_number(chrome_field(fields, FIELD_DEVICE), 0, &gpu.device))
            chrome_read_number(chrome_field(fields, FIELD_PID), 0, &gpu.device);
        TRY(name_of(decoder, chrome_field(fields, FIELD_GROUP), &gpu.group));
        TRY(name_of(decoder, chrome_field(fields, FIELD_COLLECTIVE), &gpu.collective));
    }
    TRY(VEC_PUSH(&decoder->records.gpu, gpu));
    return add(decoder, event,
               !is_activity               ? CHROME_API_CALL
               : role == PFL_TORCH_KERNEL ? CHROME_KERNEL
                                          : CHROME_MEMORY);
}

// A slice may carry a flow itself. Such flows have no category.
static pfl_error *add_bound_flow(struct chrome_decoder *decoder, const struct chrome_fields *fields,
                                 struct chrome_event event)
{
    bool in = pfl_str_is(chrome_field(fields, FIELD_FLOW_IN), "true");
    bool out = pfl_str_is(chrome_field(fields, FIELD_FLOW_OUT), "true");
    event.id = hash_id(fields->of[FIELD_BIND_ID], 0);
    event.category = 0;
    return in || out ? add(decoder, &event, !in ? CHROME_FLOW_START : out ? CHROME_FLOW_STEP : CHROME_FLOW_END) : NULL;
}

// Chrome writes a `dur` of -1, or none, for a slice that had not ended.
static ALWAYS_INLINE bool read_end(struct chrome_records *records, struct pfl_str value, struct chrome_event *event)
{
    int64_t duration = -1000;
    if (value.at && !chrome_read_number(value, 3, &duration) && !pfl_str_is(value, "null"))
        return false;
    records->negative += duration < 0 && duration != -1000;
    event->end = duration == -1000 ? CHROME_UNFINISHED : event->time + MAX(duration, 0);
    return event->end == CHROME_UNFINISHED || event->end <= CHROME_LATEST_TIME;
}

static bool has_members(struct pfl_str args)
{
    return args.at && *args.at == '{' && *pfl_json_pass_blanks(args.at + 1) != '}';
}

pfl_error *chrome_decode(struct chrome_decoder *decoder, const struct chrome_fields *fields, uint64_t args_offset,
                         const char **fault)
{
    static const bool is_read[UINT8_MAX + 1] = {
        ['X'] = true, ['B'] = true, ['E'] = true, ['b'] = true, ['e'] = true, ['S'] = true, ['F'] = true, ['i'] = true,
        ['I'] = true, ['R'] = true, ['n'] = true, ['C'] = true, ['s'] = true, ['t'] = true, ['f'] = true, ['M'] = true};
    struct chrome_records *records = &decoder->records;
    struct pfl_str written = chrome_field(fields, FIELD_PH), args = chrome_field(fields, FIELD_ARGS);
    char phase = (char)(written.size == 3 && *written.at == '"' ? written.at[1] : '\0');
    if (unlikely(!is_read[(uint8_t)phase])) {
        if (fields->present && !records->skipped++) // Many writers end the array with {}.
            records->first_skipped = phase;
        return NULL;
    }
    struct chrome_event event = {0};
    if (phase != 'M' && !chrome_read_number(chrome_field(fields, FIELD_TS), 3, &event.time)) {
        *fault = chrome_has(fields, FIELD_TS) ? "has a \"ts\" that is no time in microseconds" : "has no \"ts\"";
        return NULL;
    }
    if (phase == 'X' && !read_end(records, chrome_field(fields, FIELD_DUR), &event)) {
        *fault = "has a \"dur\" that is no duration in microseconds";
        return NULL;
    }
    enum pfl_torch_role role = PFL_TORCH_OTHER;
    if (chrome_has(fields, FIELD_CAT)) {
        const struct chrome_known_name *category;
        TRY(look_up(decoder, fields->of[FIELD_CAT], &category));
        event.category = category->name;
        role = category->role;
    }
    TRY(name_of(decoder, chrome_field(fields, FIELD_NAME), &event.name));
    TRY(name_of(decoder, chrome_field(fields, FIELD_PID), &event.pid));
    TRY(name_of(decoder, chrome_field(fields, FIELD_TID), &event.tid));
    if (has_members(args))
        event.args = (struct chrome_args){args_offset, args.size};
    switch (phase) {
    case 'X':
    case 'B':
    case 'E':
        event.end = phase == 'X' ? event.end : phase == 'B' ? CHROME_BEGINS : CHROME_ENDS;
        if (unlikely(chrome_has(fields, FIELD_BIND_ID)))
            TRY(add_bound_flow(decoder, fields, event));
        return add_span(decoder, fields, phase == 'X' ? role : PFL_TORCH_OTHER, &event);
    case 'b':
    case 'S':
    case 'e':
    case 'F':
        event.id = id_of(fields, event.pid);
        return add(decoder, &event, phase == 'b' || phase == 'S' ? CHROME_ASYNC_BEGIN : CHROME_ASYNC_END);
    case 's':
    case 't':
        event.id = id_of(fields, event.pid);
        return add(decoder, &event, phase == 's' ? CHROME_FLOW_START : CHROME_FLOW_STEP);
    case 'f':
        event.id = id_of(fields, event.pid);
        return add(decoder, &event,
                   pfl_str_is(chrome_field(fields, FIELD_BP), "\"e\"") ? CHROME_FLOW_END : CHROME_FLOW_END_AT_NEXT);
    case 'C':
        return add_counters(decoder, fields, &event);
    case 'M':
        return add_metadata(decoder, fields, &event);
    default:
        return add(decoder, &event, CHROME_INSTANT);
    }
}
