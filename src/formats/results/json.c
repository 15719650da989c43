#include "formats/results/json.h"

#include <errno.h>
#include <jansson.h>

enum { LONGEST_QUOTED = 40 };

static const struct pfl_loss_kind bad_value = {"bad_value", "a value is not a finite number, and was skipped",
                                               "values are not finite numbers, and were skipped",
                                               "see how the benchmark computes it", false};

/** After a fault, `at` is where it lies. */
struct place {
    const char *at, *end;
};

static char peek(struct place *in)
{
    while (in->at < in->end && (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t'))
        in->at++;
    return in->at < in->end ? *in->at : '\0';
}

static bool take(struct place *in, char letter)
{
    bool found = peek(in) == letter;
    in->at += found;
    return found;
}

static bool skip_string(struct place *in)
{
    if (!take(in, '"'))
        return false;
    while (in->at < in->end && *in->at != '"' && *in->at != '\n')
        in->at += *in->at == '\\' && in->end - in->at > 1 ? 2 : 1;
    return in->at < in->end && *in->at++ == '"';
}

static bool is_in_word(char letter)
{
    return (letter >= '0' && letter <= '9') || ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || letter == '.' ||
           letter == '-' || letter == '+';
}

static bool skip_value(struct place *in, unsigned depth)
{
    char first = peek(in), last = first == '{' ? '}' : ']';
    if (first == '"')
        return skip_string(in);
    if (first != '{' && first != '[') {
        const char *start = in->at;
        while (in->at < in->end && is_in_word(*in->at))
            in->at++;
        return in->at > start && in->at < in->end; // A word at the very end may be cut.
    }
    if (depth == PFL_JSON_DEEPEST)
        return false;
    in->at++;
    if (take(in, last))
        return true;
    do {
        if ((first == '{' && !(skip_string(in) && take(in, ':'))) || !skip_value(in, depth + 1))
            return false;
    } while (take(in, ','));
    return take(in, last);
}

static bool skip_all(struct place *in)
{
    return skip_value(in, 0) && !peek(in) && in->at == in->end;
}

bool pfl_json_is_whole(struct pfl_str text)
{
    return skip_all(&(struct place){text.at, text.at + text.size});
}

bool pfl_json_skip(struct pfl_str text, const char **end)
{
    struct place in = {text.at, text.at + text.size};
    bool whole = skip_value(&in, 0);
    *end = in.at;
    return whole;
}

// After a fault inside the value, `value` is all that is left.
bool pfl_json_next(struct pfl_json_items *items)
{
    items->key = items->value = (struct pfl_str){0};
    if (!items->rest.size)
        return false;
    struct place in = {items->rest.at, items->rest.at + items->rest.size};
    items->in_object |= !items->begun && peek(&in) == '{';
    if (!take(&in, items->begun ? ',' : items->in_object ? '{' : '['))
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
    bool whole = skip_value(&in, 0);
    items->value = (struct pfl_str){value, (size_t)((whole ? in.at : in.end) - value)};
    items->rest = (struct pfl_str){in.at, whole ? (size_t)(in.end - in.at) : 0};
    return whole;
}

bool pfl_json_is(struct pfl_str value, const char *text)
{
    size_t size = strlen(text);
    return value.size == size + 2 && value.at[0] == '"' && memcmp(value.at + 1, text, size) == 0;
}

struct pfl_str pfl_json_get(struct pfl_str object, const char *key)
{
    struct pfl_json_items items = {object};
    while (pfl_json_next(&items) && !pfl_json_is(items.key, key)) {
    }
    return pfl_json_is(items.key, key) ? items.value : (struct pfl_str){0};
}

uint32_t pfl_json_count(struct pfl_str value)
{
    double number = pfl_sheet_number(value);
    return number >= 1 && number < UINT32_MAX ? (uint32_t)number : 0;
}

struct pfl_str pfl_json_text(struct pfl_sheet *sheet, struct pfl_str value)
{
    if (!value.size || value.at[0] == '{' || value.at[0] == '[' || pfl_str_is(value, "null"))
        return (struct pfl_str){0};
    if (value.at[0] != '"' || value.size < 2)
        return value;
    struct pfl_str text = {value.at + 1, value.size - 2};
    if (!memchr(text.at, '\\', text.size))
        return text;
    errno = 0; // Short of memory, Jansson may drop bytes and still succeed.
    json_t *string = json_loadb(value.at, value.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    sheet->lines.text.failed |= errno == ENOMEM;
    if (!string) // Also if it is not UTF-8: names are raw bytes.
        return text;
    pfl_name name = 0;
    pfl_error *error =
        pfl_sheet_name(sheet, (struct pfl_str){json_string_value(string), json_string_length(string)}, &name);
    sheet->lines.text.failed |= error != NULL;
    pfl_error_free(error);
    json_decref(string);
    return pfl_dict_str(&sheet->source->names, name);
}

pfl_error *pfl_json_note_all(struct pfl_sheet *sheet, struct pfl_str object)
{
    SCOPED_BUFFER(key);
    for (struct pfl_json_items items = {object}; pfl_json_next(&items) && items.key.at;)
        TRY(pfl_source_note(sheet->source, pfl_buffer_set(&key, "%.*s", STR_ARGS(pfl_json_text(sheet, items.key))),
                            pfl_json_text(sheet, items.value)));
    return pfl_buffer_check(&key);
}

pfl_error *pfl_json_bad_value(struct pfl_sheet *sheet, struct pfl_str benchmark, struct pfl_str value)
{
    value.size = MIN(value.size, LONGEST_QUOTED);
    return pfl_lose(&sheet->source->losses, &bad_value, 1, "%.*s in %.*s", STR_ARGS(value), STR_ARGS(benchmark));
}
