#include "formats/chrome/args.h"

#include "base/text.h"

enum { READ_SIZE = 16 << 10, MOST_MERGED = 16 << 10 };

void chrome_args_reader_free(struct chrome_args_reader *reader)
{
    for (size_t i = 0; i < COUNT_OF(reader->windows); i++)
        chrome_window_free(&reader->windows[i]);
    pfl_buffer_free(&reader->text);
    pfl_buffer_free(&reader->first);
    pfl_buffer_free(&reader->scratch);
}

static pfl_error *load(struct chrome_args_reader *reader, const struct pfl_input *input, struct chrome_args args,
                       struct pfl_str *out)
{
    size_t found = 0;
    while (found < COUNT_OF(reader->windows) && !chrome_window_has(&reader->windows[found], args.offset, args.size))
        found++;
    if (found == COUNT_OF(reader->windows)) {
        found = reader->oldest++ % COUNT_OF(reader->windows);
        reader->windows[found].input = input;
        uint64_t before = MIN((uint64_t)args.offset, READ_SIZE / 4); // Many tracers write a slice after its callees.
        TRY(chrome_window_load(&reader->windows[found], args.offset - before,
                               before + MAX((uint64_t)args.size, READ_SIZE)));
    }
    *out = (struct pfl_str){chrome_window_at(&reader->windows[found], args.offset), args.size};
    return NULL;
}

static bool is_plain_string(struct pfl_str value)
{
    bool plain = value.at[0] == '"';
    for (size_t i = 0; i < value.size; i++)
        plain &= (uint8_t)(value.at[i] - ' ') < 0x5f && value.at[i] != '\\';
    return plain;
}

// A word such as NaN becomes a string, and a byte that is no UTF-8 an escape.
static void put_value(struct chrome_args_reader *reader, struct pfl_str value)
{
    struct pfl_buffer *out = &reader->text;
    if (*value.at == '{' || *value.at == '[') {
        pfl_putc(out, *value.at);
        bool is_first = true;
        for (struct pfl_json_items items = {value}; pfl_json_next(&items); is_first = false) {
            pfl_puts(out, is_first ? "" : ",");
            if (items.key.at) {
                put_value(reader, items.key);
                pfl_putc(out, ':');
            }
            put_value(reader, items.value);
        }
        pfl_putc(out, *value.at == '{' ? '}' : ']');
    } else if (is_plain_string(value) || pfl_json_is_standard(value)) {
        pfl_put_str(out, value);
    } else {
        reader->scratch.size = 0;
        pfl_json_unescape(value, &reader->scratch);
        pfl_put_json_string(out, pfl_json_is_string(value) ? pfl_buffer_str(&reader->scratch) : value);
    }
}

static bool has_key(struct pfl_str object, struct pfl_str key)
{
    for (struct pfl_json_items items = {object}; object.size <= MOST_MERGED && pfl_json_next(&items);)
        if (pfl_str_order(items.key, key) == 0)
            return true;
    return false;
}

static void put_members(struct chrome_args_reader *reader, struct pfl_str object, struct pfl_str unless_in)
{
    for (struct pfl_json_items items = {object}; pfl_json_next(&items) && items.key.at;) {
        if (unless_in.at && has_key(unless_in, items.key))
            continue;
        pfl_puts(&reader->text, reader->text.size > 1 ? "," : "");
        put_value(reader, items.key);
        pfl_putc(&reader->text, ':');
        put_value(reader, items.value);
    }
}

pfl_error *chrome_read_args(struct chrome_args_reader *reader, struct pfl_source *source,
                            const struct chrome_track *track, struct chrome_args args, pfl_name *out)
{
    if (!args.offset)
        return NULL;
    struct pfl_str text;
    reader->first.size = reader->text.size = 0;
    if (!args.size) {
        const struct chrome_arg_pair *pair = &track->arg_pairs.at[args.offset - 1];
        TRY(load(reader, &source->input, pair->of[0], &text));
        pfl_put_str(&reader->first, text);
        args = pair->of[1];
    }
    TRY(load(reader, &source->input, args, &text));
    pfl_putc(&reader->text, '{');
    put_members(reader, pfl_buffer_str(&reader->first), text);
    put_members(reader, text, (struct pfl_str){0});
    pfl_putc(&reader->text, '}');
    if (reader->text.failed || reader->first.failed || reader->scratch.failed)
        return pfl_no_memory();
    return pfl_intern(&source->names, pfl_buffer_str(&reader->text), out);
}
