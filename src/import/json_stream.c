#include "import/json_stream.h"

#include <math.h>

enum { WINDOW_SIZE = 64 << 10, LARGEST_VALUE = 64 << 20, LONGEST_NUMBER = 63, SAFE_DIGITS = 18, LONGEST_QUOTED = 30 };

// --salvage cannot help, since such files keep names, stacks and weights apart.
#define REMEDY "copy the file again, or record again"

void pfl_json_stream_free(struct pfl_json_stream *stream)
{
    pfl_buffer_free(&stream->window);
    pfl_buffer_free(&stream->text);
    pfl_error_free(TAKE(stream->failure));
}

pfl_error *pfl_json_stream_check(struct pfl_json_stream *stream)
{
    return TAKE(stream->failure);
}

static void note(struct pfl_json_stream *stream, pfl_error *error)
{
    stream->failure = pfl_first_error(stream->failure, error);
}

void pfl_json_stream_fail(struct pfl_json_stream *stream, uint64_t place, const char *format, ...)
{
    if (stream->failure)
        return;
    SCOPED_BUFFER(message);
    va_list arguments;
    va_start(arguments, format);
    pfl_vputf(&message, format, arguments);
    va_end(arguments);
    stream->failure = pfl_error_at(PFL_CORRUPT, stream->input->path, place, REMEDY, "%s", pfl_buffer_cstr(&message));
}

static void fail_at(struct pfl_json_stream *stream, uint64_t place, const char *expected)
{
    if (place < stream->input->size)
        pfl_json_stream_fail(stream, place, "%s should be here", expected);
    else
        note(stream, pfl_error_at(PFL_TRUNCATED, stream->input->path, place, "the file may be cut short; " REMEDY,
                                  "the file ends inside its JSON"));
}

static struct pfl_str rest_of(const struct pfl_json_stream *stream)
{
    size_t used = stream->offset - stream->window_offset;
    return used < stream->window.size ? (struct pfl_str){stream->window.at + used, stream->window.size - used}
                                      : (struct pfl_str){"", 0};
}

// Moves the window to the next byte, and makes it longer than what it held from there on. False if it cannot be.
static bool read_more(struct pfl_json_stream *stream)
{
    size_t held = rest_of(stream).size, wanted = MIN(MAX(held * 2, WINDOW_SIZE), LARGEST_VALUE + 1);
    size_t size = MIN(wanted, stream->input->size - stream->offset);
    if (stream->failure || stream->offset + held == stream->input->size)
        return false;
    stream->window.size = 0;
    stream->window_offset = stream->offset;
    if (held > LARGEST_VALUE)
        note(stream, pfl_error_at(PFL_LIMIT, stream->input->path, stream->offset, REMEDY,
                                  "a value is longer than the limit of 64 MiB"));
    else if (!pfl_buffer_reserve(&stream->window, size))
        note(stream, pfl_no_memory());
    else
        note(stream, pfl_input_read(stream->input, stream->offset, stream->window.at, size, "its JSON"));
    note(stream, pfl_job_check(stream->job));
    stream->window.size = stream->failure ? 0 : size;
    return !stream->failure;
}

// Moves to the next byte that is not blank and gives it, or NUL at the end.
static char peek(struct pfl_json_stream *stream)
{
    do {
        struct pfl_str rest = rest_of(stream);
        for (size_t i = 0; i < rest.size; i++, stream->offset++)
            if (rest.at[i] != ' ' && rest.at[i] != '\n' && rest.at[i] != '\r' && rest.at[i] != '\t')
                return rest.at[i];
    } while (read_more(stream));
    return '\0';
}

static bool expect(struct pfl_json_stream *stream, char letter, const char *expected)
{
    if (peek(stream) == letter)
        stream->offset++;
    else
        fail_at(stream, stream->offset, expected);
    return !stream->failure;
}

struct pfl_str pfl_json_stream_take(struct pfl_json_stream *stream)
{
    peek(stream);
    stream->place = stream->offset;
    while (!stream->failure) {
        struct pfl_str rest = rest_of(stream);
        const char *end;
        bool is_whole = pfl_json_skip(rest, &end);
        size_t size = (size_t)(end - rest.at);
        if (is_whole) {
            stream->offset += size;
            return (struct pfl_str){rest.at, size};
        }
        if (size < rest.size || !read_more(stream))
            fail_at(stream, stream->offset + size, "valid JSON, at most 64 levels deep,");
    }
    return (struct pfl_str){0};
}

bool pfl_json_stream_next(struct pfl_json_stream *stream, struct pfl_json_level *level)
{
    bool in_object = level->bracket == '{';
    if (stream->failure || level->ended ||
        (!level->begun && !expect(stream, level->bracket, in_object ? "an object" : "an array")))
        return false;
    level->ended = peek(stream) == (in_object ? '}' : ']');
    stream->offset += level->ended;
    if (level->ended || (level->begun && !expect(stream, ',', "a comma or a closing bracket")))
        return false;
    level->begun = true;
    if (in_object) {
        if (peek(stream) != '"')
            fail_at(stream, stream->offset, "a key");
        struct pfl_str key = pfl_json_stream_take(stream);
        size_t size = key.size >= 2 && key.size - 2 <= PFL_JSON_LONGEST_KEY ? key.size - 2 : 0;
        if (size)
            memcpy(stream->key, key.at + 1, size);
        stream->key[size] = '\0';
        expect(stream, ':', "a colon");
    }
    peek(stream);
    stream->place = stream->offset;
    return !stream->failure;
}

// What the window does not hold whole is walked, so that it need never grow for an array.
static void skip(struct pfl_json_stream *stream, unsigned depth)
{
    struct pfl_json_level level = {peek(stream)};
    struct pfl_str rest = rest_of(stream);
    const char *end;
    if (pfl_json_skip(rest, &end))
        stream->offset += (size_t)(end - rest.at);
    else if ((level.bracket != '{' && level.bracket != '[') || end < rest.at + rest.size || depth == PFL_JSON_DEEPEST)
        pfl_json_stream_take(stream);
    else
        while (pfl_json_stream_next(stream, &level))
            skip(stream, depth + 1);
}

void pfl_json_stream_skip(struct pfl_json_stream *stream)
{
    skip(stream, 0);
}

void pfl_json_stream_end(struct pfl_json_stream *stream)
{
    peek(stream);
    if (stream->offset < stream->input->size)
        pfl_json_stream_fail(stream, stream->offset, "more follows the end of the JSON");
}

// NaN if it is none.
static long double number_of(struct pfl_str text)
{
    int64_t whole = 0;
    size_t digits = 0;
    for (; digits < MIN(text.size, SAFE_DIGITS) && text.at[digits] >= '0' && text.at[digits] <= '9'; digits++)
        whole = whole * 10 + (text.at[digits] - '0');
    if (digits == text.size || text.size > LONGEST_NUMBER)
        return digits && digits == text.size ? (long double)whole : NAN;
    char word[LONGEST_NUMBER + 1], *end;
    memcpy(word, text.at, text.size);
    word[text.size] = '\0';
    long double number = strtold(word, &end);
    return *end || !(fabsl(number) < 0x1p63L) ? NAN : number;
}

static void refuse(struct pfl_json_stream *stream, const char *what, struct pfl_str value, const char *expected)
{
    value.size = MIN(value.size, LONGEST_QUOTED);
    pfl_json_stream_fail(stream, stream->place, "%s is %.*s, and not %s", what, STR_ARGS(value), expected);
}

long double pfl_json_stream_number(struct pfl_json_stream *stream, const char *what)
{
    struct pfl_str text = pfl_json_stream_take(stream);
    long double number = number_of(text);
    if (!isnan(number))
        return number;
    refuse(stream, what, text, "a number below 2^63");
    return 0;
}

int64_t pfl_json_stream_integer(struct pfl_json_stream *stream, const char *what)
{
    struct pfl_str text = pfl_json_stream_take(stream);
    long double number = number_of(text);
    if (!isnan(number) && number == (long double)(int64_t)number)
        return (int64_t)number;
    refuse(stream, what, text, "a whole number");
    return 0;
}

pfl_name pfl_json_stream_name(struct pfl_json_stream *stream, struct pfl_dict *names, const char *what)
{
    struct pfl_str value = pfl_json_stream_take(stream);
    pfl_name name = 0;
    if (pfl_json_is_string(value)) {
        stream->text.size = 0;
        pfl_json_unescape(value, &stream->text);
        note(stream, stream->text.failed ? pfl_no_memory() : pfl_intern(names, pfl_buffer_str(&stream->text), &name));
    } else if (!pfl_str_is(value, "null")) {
        refuse(stream, what, value, "a string");
    }
    return name;
}

int32_t pfl_json_stream_position(struct pfl_json_stream *stream)
{
    long double number = number_of(pfl_json_stream_take(stream));
    return number >= 0 && number < INT32_MAX ? (int32_t)number : -1;
}
