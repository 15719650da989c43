#include "formats/chrome/fields.h"

#define IS(key, text) ((key).size == sizeof(text) - 1 && memcmp((key).at, text, sizeof(text) - 1) == 0)

static ALWAYS_INLINE enum chrome_field field_of_event(struct pfl_str key)
{
    switch (key.size) {
    case 2:
        return IS(key, "ph")   ? FIELD_PH
               : IS(key, "ts") ? FIELD_TS
               : IS(key, "id") ? FIELD_ID
               : IS(key, "bp") ? FIELD_BP
                               : FIELD_OTHER;
    case 3:
        return IS(key, "cat")   ? FIELD_CAT
               : IS(key, "pid") ? FIELD_PID
               : IS(key, "tid") ? FIELD_TID
               : IS(key, "dur") ? FIELD_DUR
               : IS(key, "id2") ? FIELD_ID2
                                : FIELD_OTHER;
    case 4:
        return IS(key, "name") ? FIELD_NAME : IS(key, "args") ? FIELD_ARGS : FIELD_OTHER;
    default:
        return IS(key, "bind_id")    ? FIELD_BIND_ID
               : IS(key, "flow_in")  ? FIELD_FLOW_IN
               : IS(key, "flow_out") ? FIELD_FLOW_OUT
                                     : FIELD_OTHER;
    }
}

static ALWAYS_INLINE enum chrome_field field_of_args(struct pfl_str key)
{
    return IS(key, "correlation")          ? FIELD_CORRELATION
           : IS(key, "device")             ? FIELD_DEVICE
           : IS(key, "Process Group Name") ? FIELD_GROUP
           : IS(key, "Collective name")    ? FIELD_COLLECTIVE
                                           : FIELD_OTHER;
}

// Knows the usual keys of an event without a search for their end. The CPU can then guess the branch, and run ahead.
static ALWAYS_INLINE const char *pass_usual_key(const char *at, enum chrome_field *out)
{
#define TRY_KEY(key, field)                                 \
    if (memcmp(at, "\"" key "\":", sizeof(key) + 2) == 0) { \
        *out = field;                                       \
        return pfl_json_pass_blanks(at + sizeof(key) + 2);  \
    }
    TRY_KEY("ph", FIELD_PH)
    TRY_KEY("ts", FIELD_TS)
    TRY_KEY("cat", FIELD_CAT)
    TRY_KEY("pid", FIELD_PID)
    TRY_KEY("tid", FIELD_TID)
    TRY_KEY("dur", FIELD_DUR)
    TRY_KEY("name", FIELD_NAME)
    TRY_KEY("args", FIELD_ARGS)
#undef TRY_KEY
    return NULL;
}

static const char *pass_args(const char *at, struct chrome_fields *out, const char **fault);

static ALWAYS_INLINE const char *pass_members(const char *at, bool of_args, struct chrome_fields *out,
                                              const char **fault)
{
    at = pfl_json_pass_blanks(at + 1);
    if (*at == '}')
        return at + 1;
    for (;; at = pfl_json_pass_blanks(at + 1)) {
        enum chrome_field field;
        const char *value = of_args ? NULL : pass_usual_key(at, &field);
        if (!value) {
            struct pfl_str key;
            value = pfl_json_pass_key(at, &key, fault);
            if (unlikely(!value))
                return NULL;
            field = of_args ? field_of_args(key) : field_of_event(key);
        }
        at = field == FIELD_ARGS && *value == '{' ? pass_args(value, out, fault)
                                                  : pfl_json_pass_value(value, PFL_JSON_DEEPEST - 1 - of_args, fault);
        if (unlikely(!at))
            return NULL;
        out->of[field] = (struct pfl_str){value, (size_t)(at - value)};
        out->present |= 1U << field;
        if (*at != ',' && *(at = pfl_json_pass_blanks(at)) != ',')
            return likely(*at == '}') ? at + 1 : pfl_json_fail(at, fault);
    }
}

static const char *pass_args(const char *at, struct chrome_fields *out, const char **fault)
{
    return pass_members(at, true, out, fault);
}

const char *chrome_find_fields(const char *at, struct chrome_fields *out, const char **fault)
{
    out->present = 0;
    return likely(*at == '{') ? pass_members(at, false, out, fault) : pfl_json_fail(at, fault);
}

static ALWAYS_INLINE bool is_digit(const char *at, const char *end)
{
    return at < end && (uint8_t)(*at - '0') <= 9;
}

static bool read_exponent(const char *at, const char *end, int64_t *out)
{
    enum { BEYOND_ANY_NUMBER = 1 << 28 };
    *out = 0;
    if (at == end)
        return true;
    if ((*at++ | 0x20) != 'e' || at == end)
        return false;
    bool negative = *at == '-';
    at += negative || *at == '+';
    const char *first = at;
    for (; is_digit(at, end); at++)
        *out = MIN(*out * 10 + (*at - '0'), BEYOND_ANY_NUMBER);
    *out = negative ? -*out : *out;
    return at == end && at > first;
}

static COLD bool read_any_number(const char *at, const char *end, int shift, uint64_t *out)
{
    const char *point = at;
    while (is_digit(point, end))
        point++;
    const char *last = point + (point < end && *point == '.');
    while (is_digit(last, end))
        last++;
    int64_t exponent;
    if (point == at || !read_exponent(last, end, &exponent))
        return false;
    *out = 0;
    for (int64_t wanted = (point - at) + exponent + shift; wanted >= 0 && (at < last || *out); wanted--) {
        at += at == point && at < last;
        unsigned digit = at < last ? (unsigned)(*at++ - '0') : 0;
        if (wanted && *out > CHROME_LATEST_TIME / 10)
            return false;
        *out = wanted ? *out * 10 + digit : *out + (digit >= 5);
    }
    return true;
}

bool chrome_read_number(struct pfl_str value, int shift, int64_t *out)
{
    enum { MOST_DIGITS = 19 };
    value = chrome_unquoted(value);
    if (!value.size)
        return false;
    bool negative = *value.at == '-';
    const char *first = value.at + negative, *at = first, *end = value.at + value.size;
    uint64_t number = 0;
    for (; is_digit(at, end); at++)
        number = number * 10 + (uint64_t)(*at - '0');
    bool is_plain = at > first && at - first + shift <= MOST_DIGITS;
    if (at < end && *at == '.')
        at++;
    for (int i = 0; i < shift; i++)
        number = number * 10 + (is_digit(at, end) ? (uint64_t)(*at++ - '0') : 0);
    number += is_digit(at, end) && *at >= '5';
    while (is_digit(at, end))
        at++;
    if (unlikely(!is_plain || at < end) && !read_any_number(first, end, shift, &number))
        return false;
    if (number > CHROME_LATEST_TIME)
        return false;
    *out = negative ? -(int64_t)number : (int64_t)number;
    return true;
}
