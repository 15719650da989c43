#include "run/suite/keys.h"

#include <math.h>

#include "base/text.h"

enum { LARGEST_COUNT = 1000000000 };

bool pfl_suite_number(struct pfl_str text, double *out)
{
    char digits[400] = {0}, *end;
    if (!text.size || text.size >= sizeof digits)
        return false;
    memcpy(digits, text.at, text.size);
    if (strspn(digits, "0123456789+-.eE") != text.size)
        return false;
    *out = strtod(digits, &end);
    return !*end && isfinite(*out);
}

static bool is_key(const char *given, const char *name)
{
    for (; *name && (*given == '_' ? '-' : *given) == *name; name++)
        given++;
    return !*given && !*name;
}

static pfl_error *unknown_key(struct pfl_suite_field field, const struct pfl_yaml *given, const struct pfl_key *keys)
{
    SCOPED_BUFFER(all);
    const char *nearest = NULL;
    for (const struct pfl_key *key = keys; key; key = key->name ? key + 1 : key->more) {
        if (!key->name)
            continue;
        pfl_putf(&all, "%s%s", all.size ? ", " : "", key->name);
        if (!nearest || pfl_edit_distance(given->text, key->name) < pfl_edit_distance(given->text, nearest))
            nearest = key->name;
    }
    SCOPED_BUFFER(hint);
    return pfl_yaml_mistake(field.suite->path, given->line,
                            pfl_buffer_set(&hint, "the keys here are %s", pfl_buffer_cstr(&all)),
                            "unknown key '%s' in %s; did you mean '%s'?", given->text, field.key, nearest);
}

static pfl_error *read_key(struct pfl_suite_field field, size_t index, const struct pfl_key *keys, char *out)
{
    const struct pfl_yaml *given = field.node->items[index], *value = field.node->items[index + 1];
    for (const struct pfl_key *key = keys; key; key = key->name ? key + 1 : key->more) {
        if (!key->name)
            out += key->offset;
        else if (is_key(given->text, key->name))
            return key->read((struct pfl_suite_field){field.suite, key->name, value}, out + key->offset);
    }
    return unknown_key(field, given, keys);
}

static pfl_error *takes(struct pfl_suite_field field, const char *what)
{
    const struct pfl_yaml *node = field.node;
    const char *hint = "docs/bench.md describes each key";
    if (node->kind == PFL_SCALAR && !pfl_yaml_is_null(node))
        return FIELD_MISTAKE(field, hint, "'%s' takes %s, not '%s'", field.key, what, node->text);
    return FIELD_MISTAKE(field, node->kind == PFL_MAPPING ? "quote a text that holds ': '" : hint,
                         "'%s' takes %s, but has %s", field.key, what,
                         node->kind == PFL_SCALAR ? "no value"
                         : node->kind == PFL_LIST ? "a list"
                                                  : "a mapping");
}

pfl_error *suite_read_keys(struct pfl_suite_field field, const struct pfl_key *keys, void *out)
{
    if (field.node->kind != PFL_MAPPING)
        return takes(field, "keys with values");
    for (size_t i = 0; i < field.node->count; i += 2)
        TRY(read_key(field, i, keys, out));
    return NULL;
}

pfl_error *suite_read_array(struct pfl_suite_field field, pfl_field_reader *read, size_t item_size, void *out)
{
    const struct pfl_yaml *node = field.node;
    PFL_ARRAY(char) array = {NULL, node->kind == PFL_LIST ? node->count : !pfl_yaml_is_null(node)};
    TRY(HEAP_ALLOCATE(&field.suite->heap, array.at, array.count * item_size));
    for (size_t i = 0; i < array.count; i++) {
        field.node = node->kind == PFL_LIST ? node->items[i] : node;
        TRY(read(field, array.at + i * item_size));
    }
    memcpy(out, &array, sizeof array);
    return NULL;
}

pfl_error *suite_read_text(struct pfl_suite_field field, void *out)
{
    *(const char **)out = field.node->text;
    return field.node->text && *field.node->text ? NULL : takes(field, "a text");
}

pfl_error *suite_read_any(struct pfl_suite_field field, void *out)
{
    *(const struct pfl_yaml **)out = pfl_yaml_is_null(field.node) ? NULL : field.node;
    return NULL;
}

pfl_error *suite_read_scalar(struct pfl_suite_field field, void *out)
{
    return field.node->kind == PFL_SCALAR ? suite_read_any(field, out) : takes(field, "a text");
}

static pfl_error *check_scalars(struct pfl_suite_field field, const char *what)
{
    for (size_t i = 0; i < field.node->count; i++)
        if (field.node->items[i]->kind != PFL_SCALAR)
            return takes((struct pfl_suite_field){field.suite, field.key, field.node->items[i]}, what);
    return NULL;
}

pfl_error *suite_read_words(struct pfl_suite_field field, void *out)
{
    TRY(field.node->kind == PFL_MAPPING ? takes(field, "a text or a list") : check_scalars(field, "a list of texts"));
    return suite_read_any(field, out);
}

pfl_error *suite_read_command(struct pfl_suite_field field, void *out)
{
    if (field.node->kind == PFL_LIST && !field.node->count)
        return FIELD_MISTAKE(field, "name a program", "'%s' is empty", field.key);
    return suite_read_words(field, out);
}

pfl_error *suite_read_mapping(struct pfl_suite_field field, void *out)
{
    bool fits = field.node->kind == PFL_MAPPING || pfl_yaml_is_null(field.node);
    return fits ? suite_read_any(field, out) : takes(field, "names with values");
}

pfl_error *suite_read_texts_by_name(struct pfl_suite_field field, void *out)
{
    TRY(suite_read_mapping(field, out));
    return check_scalars(field, "a text for each name");
}

pfl_error *suite_read_count(struct pfl_suite_field field, void *out)
{
    double value;
    if (!pfl_suite_number(pfl_cstr(field.node->text), &value) || value < 0 || value > LARGEST_COUNT ||
        field.node->text[strspn(field.node->text, "0123456789")])
        return takes(field, "a whole number");
    *(unsigned *)out = (unsigned)value;
    return NULL;
}

pfl_error *suite_read_positive(struct pfl_suite_field field, void *out)
{
    TRY(suite_read_count(field, out));
    return *(unsigned *)out ? NULL : takes(field, "a number from 1");
}

// Returns what follows the number and any blanks, or NULL.
static const char *take_number(const char *text, double *out)
{
    size_t size = text ? strspn(text, "0123456789.") : 0;
    return pfl_suite_number((struct pfl_str){text, size}, out) ? text + size + strspn(text + size, " ") : NULL;
}

pfl_error *suite_read_duration(struct pfl_suite_field field, void *out)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    double value;
    const char *unit = take_number(field.node->text, &value);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        if (strcasecmp(unit, units[i].name) == 0 && value * units[i].ns >= 1 && value * units[i].ns < 1e18) {
            *(int64_t *)out = (int64_t)(value * units[i].ns);
            return NULL;
        }
    }
    return takes(field, "a time above 0, such as 30, 500ms or 4min");
}

pfl_error *suite_read_percent(struct pfl_suite_field field, void *out)
{
    double value;
    const char *rest = take_number(field.node->text, &value);
    if (!rest || (*rest && strcmp(rest, "%") != 0) || value > 100)
        return takes(field, "a percentage, such as 2%");
    *(double *)out = value ? value : -1;
    return NULL;
}

pfl_error *suite_read_flag(struct pfl_suite_field field, void *out)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; field.node->text && i < COUNT_OF(words); i++) {
        if (strcasecmp(field.node->text, words[i]) == 0) {
            *(bool *)out = i % 2;
            return NULL;
        }
    }
    return takes(field, "true or false");
}
