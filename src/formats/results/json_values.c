#include "formats/results/json_values.h"

enum { LONGEST_QUOTED = 40 };

static const struct pfl_loss_kind bad_value = {"bad_value", "a value is not a finite number, and was skipped",
                                               "values are not finite numbers, and were skipped",
                                               "see how the benchmark computes it", false};

uint32_t pfl_json_count(struct pfl_str value)
{
    double number = pfl_parsed_number(value);
    return number >= 1 && number < UINT32_MAX ? (uint32_t)number : 0;
}

struct pfl_str pfl_json_text(struct pfl_parsed_file *file, struct pfl_str value)
{
    if (!value.size || value.at[0] == '{' || value.at[0] == '[' || pfl_str_is(value, "null"))
        return (struct pfl_str){0};
    if (value.at[0] != '"' || value.size < 2)
        return value;
    struct pfl_str text = {value.at + 1, value.size - 2};
    if (!memchr(text.at, '\\', text.size))
        return text;
    SCOPED_BUFFER(unescaped);
    pfl_json_unescape(value, &unescaped);
    pfl_name name = 0;
    pfl_error *error = unescaped.failed ? pfl_no_memory() : pfl_parsed_name(file, pfl_buffer_str(&unescaped), &name);
    file->lines.text.failed |= error != NULL;
    pfl_error_free(error);
    return pfl_dict_str(&file->source->names, name);
}

pfl_error *pfl_json_note_all(struct pfl_parsed_file *file, struct pfl_str object)
{
    SCOPED_BUFFER(key);
    for (struct pfl_json_items items = {object}; pfl_json_next(&items) && items.key.at;)
        TRY(pfl_source_note(file->source, pfl_buffer_set(&key, "%.*s", STR_ARGS(pfl_json_text(file, items.key))),
                            pfl_json_text(file, items.value)));
    return pfl_buffer_check(&key);
}

pfl_error *pfl_json_bad_value(struct pfl_parsed_file *file, struct pfl_str benchmark, struct pfl_str value)
{
    value.size = MIN(value.size, LONGEST_QUOTED);
    return pfl_lose(&file->source->losses, &bad_value, 1, "%.*s in %.*s", STR_ARGS(value), STR_ARGS(benchmark));
}
