#include "formats/litmus/literal.h"

#include <math.h>
#include <strings.h>
#include <utf8proc.h>

#include "base/lines.h"
#include "base/number.h"
#include "base/text.h"
#include "import/labels.h"

enum { DEEPEST = 32, LONGEST_QUOTE = 40 };

struct parser {
    const char *path, *start, *pos, *end;
};

static pfl_error *read_value(struct parser *in, unsigned depth, struct pfl_buffer *json);

static PRINTF(3) pfl_error *refuse(const struct parser *in, const char *where, const char *format, ...)
{
    size_t line = 1;
    for (const char *at = in->start; at < where; at++)
        line += *at == '\n' || (*at == '\r' && (at + 1 == in->end || at[1] != '\n'));
    SCOPED_BUFFER(cause);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&cause, format, arguments);
    va_end(arguments);
    return pfl_fail(PFL_UNSUPPORTED, in->path,
                    "it is never run, so it must be one plain dict such as {'scheduler': 'GSN-EDF', 'tasks': 8}; "
                    "--salvage goes on without it",
                    "line %zu: %s", line, pfl_buffer_cstr(&cause));
}

static char peek(const struct parser *in, size_t ahead)
{
    return ahead < (size_t)(in->end - in->pos) ? in->pos[ahead] : '\0';
}

static bool is_one_of(char letter, const char *letters)
{
    return letter && strchr(letters, letter);
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_in_word(char letter)
{
    return is_digit(letter) || letter == '_' || (uint8_t)letter >= 0x80 || (unsigned)((letter | 0x20) - 'a') < 26;
}

static void skip_blanks(struct parser *in)
{
    for (bool comment = false; in->pos < in->end; in->pos++) {
        comment = (comment || *in->pos == '#') && !is_one_of(*in->pos, "\r\n");
        if (!comment && !is_one_of(*in->pos, " \t\r\n\f\032") && !(*in->pos == '\\' && is_one_of(peek(in, 1), "\r\n")))
            break;
    }
}

static bool accept(struct parser *in, char mark)
{
    skip_blanks(in);
    bool there = peek(in, 0) == mark;
    in->pos += there;
    return there;
}

static struct pfl_str word_here(const struct parser *in)
{
    struct pfl_str word = {in->pos, 0};
    while (is_in_word(peek(in, word.size)))
        word.size++;
    return word;
}

static pfl_error *expected(const struct parser *in, const char *what)
{
    if (in->pos == in->end)
        return refuse(in, in->end - (in->end > in->start), "expected %s, but the file ends", what);
    if (!*in->pos)
        return refuse(in, in->pos, "expected %s, but found a NUL byte", what);
    int size = (int)MIN(word_here(in).size, LONGEST_QUOTE);
    return refuse(in, in->pos, "expected %s, but found '%.*s'", what, MAX(size, 1), in->pos);
}

static void put_character(struct pfl_buffer *out, uint64_t code)
{
    uint8_t bytes[4];
    pfl_put(out, bytes, (size_t)utf8proc_encode_char(code > 0x10ffff ? 0xfffd : (int32_t)code, bytes));
}

// After a backslash. An unknown escape stands for itself.
static void read_escape(struct parser *in, struct pfl_buffer *out)
{
    static const char letters[] = "\\'\"abfnrtv", meanings[] = "\\'\"\a\b\f\n\r\t\v";
    char letter = peek(in, 0);
    size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    uint64_t code = 0;
    if (is_one_of(letter, letters)) {
        pfl_putc(out, meanings[strchr(letters, *in->pos++) - letters]);
    } else if (is_one_of(letter, "\r\n")) {
        in->pos += 1 + (letter == '\r' && peek(in, 1) == '\n');
    } else if (is_one_of(letter, "01234567")) {
        for (; digits < 3 && is_one_of(peek(in, 0), "01234567"); digits++)
            code = code * 8 + (uint64_t)(*in->pos++ - '0');
        put_character(out, code);
    } else if (digits && peek(in, digits) && pfl_parse_hex((struct pfl_str){in->pos + 1, digits}, &code)) {
        put_character(out, code);
        in->pos += 1 + digits;
    } else {
        pfl_putc(out, '\\');
    }
}

static bool opens_string(const struct parser *in)
{
    size_t prefix = 0;
    while (prefix < 2 && is_one_of(peek(in, prefix), "uUbBrR"))
        prefix++;
    return is_one_of(peek(in, prefix), "'\"");
}

static pfl_error *read_quoted(struct parser *in, struct pfl_buffer *out)
{
    const char *start = in->pos;
    bool raw = false;
    while (!is_one_of(*in->pos, "'\""))
        raw |= is_one_of(*in->pos++, "rR");
    char quote = *in->pos;
    size_t marks = peek(in, 1) == quote && peek(in, 2) == quote ? 3 : 1;
    for (in->pos += marks; peek(in, 0) != quote || peek(in, marks / 2) != quote || peek(in, marks - 1) != quote;) {
        if (in->pos == in->end || (marks == 1 && is_one_of(*in->pos, "\r\n")))
            return refuse(in, start, "a string is not closed");
        char letter = *in->pos++;
        if (letter == '\\' && !raw)
            read_escape(in, out);
        else
            pfl_putc(out, letter);
        if (letter == '\\' && raw && in->pos < in->end)
            pfl_putc(out, *in->pos++);
    }
    in->pos += marks;
    return NULL;
}

// pprint breaks a long string into several.
static pfl_error *read_string(struct parser *in, struct pfl_buffer *json)
{
    SCOPED_BUFFER(text);
    for (; opens_string(in); skip_blanks(in))
        TRY(read_quoted(in, &text));
    pfl_put_json_string(json, pfl_buffer_str(&text));
    return pfl_buffer_check(&text);
}

// JSON has no leading zeros, and digits on both sides of a point.
static void put_decimal(struct pfl_buffer *json, const char *text)
{
    while (text[0] == '0' && is_digit(text[1]))
        text++;
    for (const char *at = text; *at; at++) {
        pfl_puts(json, *at == '.' && at == text ? "0" : "");
        pfl_putc(json, *at);
        pfl_puts(json, *at == '.' && !is_digit(at[1]) ? "0" : "");
    }
}

static pfl_error *read_number(struct parser *in, struct pfl_buffer *json)
{
    pfl_puts(json, !accept(in, '+') && accept(in, '-') ? "-" : "");
    skip_blanks(in);
    if (!is_digit(peek(in, peek(in, 0) == '.')))
        return expected(in, "a number");
    const char *start = in->pos;
    SCOPED_BUFFER(text);
    for (; is_in_word(peek(in, 0)) || peek(in, 0) == '.' ||
           (is_one_of(peek(in, 0), "+-") && is_one_of(in->pos[-1], "eE"));
         in->pos++)
        pfl_put(&text, in->pos, *in->pos != '_');
    TRY(pfl_buffer_check(&text));
    text.size -= is_one_of(text.at[text.size - 1], "lL"); // Python 2 marks long integers.
    uint64_t value;
    if (strncasecmp(pfl_buffer_cstr(&text), "0x", 2) == 0 && pfl_parse_hex(pfl_buffer_str(&text), &value))
        pfl_put_u64(json, value);
    else if (isnan(pfl_label_number(pfl_buffer_str(&text))))
        return refuse(in, start, "'%.*s' is not a decimal or hex number", LONGEST_QUOTE, pfl_buffer_cstr(&text));
    else
        put_decimal(json, pfl_buffer_cstr(&text));
    return NULL;
}

// Reads an item of a list, or with `keyed` of a dict. A key that is not a string becomes one.
static pfl_error *read_item(struct parser *in, unsigned depth, bool keyed, struct pfl_buffer *json)
{
    SCOPED_BUFFER(first);
    TRY(read_value(in, depth, &first));
    if (keyed && !pfl_str_starts(pfl_buffer_str(&first), "\""))
        pfl_put_json_string(json, pfl_buffer_str(&first));
    else
        pfl_put_str(json, pfl_buffer_str(&first));
    TRY(pfl_buffer_check(&first));
    if (!keyed)
        return NULL;
    pfl_putc(json, ':');
    return accept(in, ':') ? read_value(in, depth, json) : expected(in, "':'");
}

// After the opening bracket. Tuples become arrays, and `(x)` is x.
static pfl_error *read_items(struct parser *in, unsigned depth, char closing, struct pfl_buffer *json)
{
    if (depth == DEEPEST)
        return refuse(in, in->pos, "brackets nest more than %d deep", DEEPEST);
    SCOPED_BUFFER(items);
    bool keyed = closing == '}', commas = false;
    while (!accept(in, closing)) {
        pfl_puts(&items, commas ? "," : "");
        TRY(read_item(in, depth + 1, keyed, &items));
        if (accept(in, ','))
            commas = true;
        else if (peek(in, 0) != closing)
            return expected(in, keyed ? "',' or '}'" : closing == ']' ? "',' or ']'" : "',' or ')'");
    }
    bool bare = closing == ')' && items.size && !commas;
    pfl_putf(json, "%s%s%s", bare ? "" : keyed ? "{" : "[", pfl_buffer_cstr(&items), bare ? "" : keyed ? "}" : "]");
    return pfl_buffer_check(&items);
}

static pfl_error *read_value(struct parser *in, unsigned depth, struct pfl_buffer *json)
{
    static const char *const brackets[] = {"{}", "[]", "()"};
    static const char *const constants[][2] = {{"True", "true"}, {"False", "false"}, {"None", "null"}};
    for (size_t i = 0; i < COUNT_OF(brackets); i++)
        if (accept(in, brackets[i][0]))
            return read_items(in, depth, brackets[i][1], json);
    if (opens_string(in))
        return read_string(in, json);
    if (is_one_of(peek(in, 0), "0123456789+-."))
        return read_number(in, json);
    struct pfl_str word = word_here(in);
    for (size_t i = 0; i < COUNT_OF(constants); i++) {
        if (pfl_str_is(word, constants[i][0])) {
            pfl_puts(json, constants[i][1]);
            in->pos += word.size;
            return NULL;
        }
    }
    if (!word.size)
        return expected(in, "a value");
    return refuse(in, in->pos, "'%.*s' is a %s, not a literal", (int)MIN(word.size, LONGEST_QUOTE), word.at,
                  peek(in, word.size) == '(' ? "call" : "name");
}

pfl_error *litmus_read_literal(const char *path, struct pfl_str text, struct pfl_buffer *labels)
{
    struct parser in = {path, text.at, text.at, text.at + text.size};
    SCOPED_BUFFER(json);
    TRY(accept(&in, '{') ? read_items(&in, 0, '}', &json) : expected(&in, "the '{' of a dict literal"));
    skip_blanks(&in);
    if (in.pos != in.end)
        return expected(&in, "nothing after the dict");
    struct pfl_str rest = pfl_buffer_str(&json);
    for (struct pfl_label label; pfl_labels_next(&rest, &label);)
        pfl_labels_set(labels, label.key, label.json);
    return pfl_buffer_check(&json);
}
