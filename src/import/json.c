#include "import/json.h"

#include <utf8proc.h>

#include "base/bytes.h"
#include "base/lines.h"
#include "base/text.h"

/** After a fault, `at` is where it lies. */
struct position {
    const char *at, *end;
};

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

// Moves to the next byte that is not blank and gives it, or NUL at the end.
static ALWAYS_INLINE char peek(struct position *in)
{
    for (; likely(in->at < in->end); in->at++)
        if (likely(*in->at > ' ') || !is_blank(*in->at))
            return *in->at;
    return '\0';
}

static ALWAYS_INLINE bool take(struct position *in, char letter)
{
    if (peek(in) != letter)
        return false;
    in->at++;
    return true;
}

// Sets the top bit of the first byte in `word` that equals `letter`, and of no byte before it.
static ALWAYS_INLINE uint64_t find_byte(uint64_t word, uint8_t letter)
{
    const uint64_t ones = 0x0101010101010101;
    word ^= ones * letter;
    return (word - ones) & ~word & ones << 7;
}

// Finds the next quote, backslash or line break, eight bytes at a time.
static ALWAYS_INLINE const char *skip_plain_text(const char *at, const char *end)
{
    for (; likely(end - at >= 8); at += 8) {
        uint64_t word = load64(at, false), found = find_byte(word, '"') | find_byte(word, '\\') | find_byte(word, '\n');
        if (found)
            return at + __builtin_ctzll(found) / 8;
    }
    while (at < end && *at != '"' && *at != '\\' && *at != '\n')
        at++;
    return at;
}

static ALWAYS_INLINE bool skip_string(struct position *in)
{
    if (!take(in, '"'))
        return false;
    while ((in->at = skip_plain_text(in->at, in->end)) < in->end && unlikely(*in->at == '\\'))
        in->at += MIN(in->end - in->at, 2);
    return in->at < in->end && *in->at++ == '"';
}

static ALWAYS_INLINE const char *skip_word(const char *at, const char *end)
{
    static const bool in_word[UINT8_MAX + 1] = {
        ['0' ... '9'] = true, ['a' ... 'z'] = true, ['A' ... 'Z'] = true, ['.'] = true, ['-'] = true, ['+'] = true};
    while (at < end && in_word[(uint8_t)*at])
        at++;
    return at;
}

// A word at the very end may be cut, so it does not count.
static ALWAYS_INLINE bool skip_scalar(struct position *in)
{
    if (peek(in) == '"')
        return skip_string(in);
    const char *start = in->at;
    in->at = skip_word(start, in->end);
    return in->at > start && in->at < in->end;
}

// A bit for each open bracket says whether it is a brace.
static ALWAYS_INLINE bool skip_value(struct position *in)
{
    uint64_t braces = 0;
    for (unsigned depth = 0;;) {
        if (depth && braces & 1 && !(skip_string(in) && take(in, ':')))
            return false;
        char first = peek(in);
        if (first == '{' || first == '[') {
            if (depth == PFL_JSON_DEEPEST)
                return false;
            in->at++;
            if (!take(in, first == '{' ? '}' : ']')) {
                braces = braces << 1 | (first == '{');
                depth++;
                continue;
            }
        } else if (!skip_scalar(in)) {
            return false;
        }
        for (; depth && !take(in, ','); depth--, braces >>= 1)
            if (!take(in, braces & 1 ? '}' : ']'))
                return false;
        if (!depth)
            return true;
    }
}

bool pfl_json_skip(struct pfl_str text, const char **end)
{
    struct position in = {text.at, text.at + text.size};
    bool whole = skip_value(&in);
    *end = in.at;
    return whole;
}

struct pfl_str pfl_json_value(struct pfl_str text)
{
    while (text.size && is_blank(text.at[text.size - 1]))
        text.size--;
    for (; text.size && is_blank(text.at[0]); text.size--)
        text.at++;
    if (!text.size)
        return (struct pfl_str){0};
    const char *end = skip_word(text.at, text.at + text.size);
    bool whole = end > text.at || pfl_json_skip(text, &end);
    return whole && end == text.at + text.size ? text : (struct pfl_str){0};
}

bool pfl_json_next(struct pfl_json_items *items)
{
    items->key = items->value = (struct pfl_str){0};
    if (!items->rest.size || items->closed)
        return false;
    struct position in = {items->rest.at, items->rest.at + items->rest.size};
    if (!items->begun) {
        items->in_object = take(&in, '{');
        if (!items->in_object && !take(&in, '['))
            return false;
    }
    if (take(&in, items->in_object ? '}' : ']')) {
        items->closed = true;
        items->rest = (struct pfl_str){in.at, (size_t)(in.end - in.at)};
        return false;
    }
    if (items->begun && !take(&in, ','))
        return false;
    items->begun = true;
    peek(&in);
    if (items->in_object) {
        const char *key = in.at;
        if (!skip_string(&in))
            return false;
        items->key = (struct pfl_str){key, (size_t)(in.at - key)};
        if (!take(&in, ':'))
            return false;
        peek(&in);
    }
    const char *value = in.at;
    bool whole = skip_value(&in);
    items->value = (struct pfl_str){value, (size_t)((whole ? in.at : in.end) - value)};
    items->rest = (struct pfl_str){in.at, whole ? (size_t)(in.end - in.at) : 0};
    return whole;
}

// The number in an escape such as \u00e9, or -1.
static int32_t escaped_unit(const char *at, const char *end)
{
    uint64_t unit;
    bool found = end - at >= 6 && at[0] == '\\' && at[1] == 'u' && (at[3] | 0x20) != 'x' &&
                 pfl_parse_hex((struct pfl_str){at + 2, 4}, &unit);
    return found ? (int32_t)unit : -1;
}

// Takes a byte or an escape from inside a string, and gives the bytes that it stands for. A backslash that starts no
// valid escape stands for itself, and clears `valid`.
static size_t take_character(struct position *in, uint8_t out[4], bool *valid)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *at = in->at++;
    out[0] = (uint8_t)*at;
    if (*at != '\\')
        return 1;
    const char *letter = in->at < in->end && at[1] ? strchr(letters, at[1]) : NULL;
    if (letter) {
        out[0] = (uint8_t)meanings[letter - letters];
        in->at++;
        return 1;
    }
    int32_t code = escaped_unit(at, in->end), low = code >> 10 == 0xd800 >> 10 ? escaped_unit(at + 6, in->end) : -1;
    bool is_pair = low >> 10 == 0xdc00 >> 10;
    code = is_pair ? 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff)) : code;
    if (code < 0 || !utf8proc_codepoint_valid(code)) {
        *valid = false;
        return 1;
    }
    in->at = at + (is_pair ? 12 : 6);
    return (size_t)utf8proc_encode_char(code, out);
}

static struct position inside_of(struct pfl_str string)
{
    return (struct position){string.at + 1, string.at + string.size - 1};
}

bool pfl_json_unescape(struct pfl_str value, struct pfl_buffer *out)
{
    if (!pfl_json_is_string(value))
        return false;
    bool valid = true;
    uint8_t bytes[4];
    for (struct position in = inside_of(value); in.at < in.end;)
        pfl_put(out, bytes, take_character(&in, bytes, &valid));
    return valid;
}

bool pfl_json_is(struct pfl_str value, const char *text)
{
    if (!pfl_json_is_string(value))
        return false;
    struct position in = inside_of(value);
    for (; in.at < in.end && *in.at != '\\'; in.at++, text++)
        if (!*text || *text != *in.at)
            return false;
    bool valid = true;
    for (uint8_t bytes[4]; in.at < in.end;) {
        size_t size = take_character(&in, bytes, &valid);
        if (!bytes[0] || strncmp(text, (const char *)bytes, size) != 0)
            return false;
        text += size;
    }
    return !*text;
}

struct pfl_str pfl_json_get(struct pfl_str object, const char *key)
{
    struct pfl_json_items items = {object};
    while (pfl_json_next(&items) && !pfl_json_is(items.key, key)) {
    }
    return pfl_json_is(items.key, key) ? items.value : (struct pfl_str){0};
}

static bool take_digits(struct position *in)
{
    const char *start = in->at;
    while (in->at < in->end && *in->at >= '0' && *in->at <= '9')
        in->at++;
    return in->at > start;
}

static bool is_standard_word(struct pfl_str word)
{
    if (pfl_str_is(word, "true") || pfl_str_is(word, "false") || pfl_str_is(word, "null"))
        return true;
    struct position in = {word.at, word.at + word.size};
    take(&in, '-');
    if ((!take(&in, '0') && !take_digits(&in)) || (take(&in, '.') && !take_digits(&in)))
        return false;
    if (!take(&in, 'e') && !take(&in, 'E'))
        return in.at == in.end;
    if (!take(&in, '+'))
        take(&in, '-');
    return take_digits(&in) && in.at == in.end;
}

static bool is_standard_string(struct pfl_str string)
{
    bool valid = pfl_is_utf8(string);
    uint8_t bytes[4];
    for (struct position in = inside_of(string); valid && in.at < in.end; take_character(&in, bytes, &valid))
        valid = (uint8_t)*in.at >= ' ';
    return valid;
}

bool pfl_json_is_standard(struct pfl_str text)
{
    struct pfl_str value = pfl_json_value(text);
    if (!value.at)
        return false;
    if (value.at[0] != '{' && value.at[0] != '[')
        return pfl_json_is_string(value) ? is_standard_string(value) : is_standard_word(value);
    for (struct pfl_json_items items = {value}; pfl_json_next(&items);)
        if ((items.key.at && !is_standard_string(items.key)) || !pfl_json_is_standard(items.value))
            return false;
    return true;
}
