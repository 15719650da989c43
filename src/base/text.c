#include "base/text.h"

#include <utf8proc.h>

#include "base/bytes.h"

enum { INVALID = -1, LONGEST_WORD = 40 };

static const char hex_digits[] = "0123456789abcdef";

// Decodes the character at `*offset` and moves past it. A stray byte gives INVALID and is passed alone.
static int32_t next_character(struct pfl_str text, size_t *offset)
{
    const uint8_t *at = (const uint8_t *)text.at + (*offset)++;
    if (at[0] < 0x80)
        return at[0];
    int32_t code;
    ptrdiff_t size = utf8proc_iterate(at, (ptrdiff_t)(text.size - *offset + 1), &code);
    if (size < 1)
        return INVALID;
    *offset += (size_t)size - 1;
    return code;
}

static bool is_control(int32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

static bool is_ascii(struct pfl_str text)
{
    uint64_t bits = 0;
    for (size_t at = 0; at + sizeof bits < text.size; at += sizeof bits)
        bits |= load64(text.at + at, false);
    if (text.size >= sizeof bits)
        bits |= load64(text.at + text.size - sizeof bits, false);
    for (size_t at = 0; text.size < sizeof bits && at < text.size; at++)
        bits |= (uint8_t)text.at[at];
    return !(bits & UINT64_C(0x8080808080808080));
}

bool pfl_is_utf8(struct pfl_str text)
{
    if (is_ascii(text))
        return true;
    for (size_t offset = 0; offset < text.size;)
        if (next_character(text, &offset) == INVALID)
            return false;
    return true;
}

static void put_escaped(struct pfl_buffer *out, struct pfl_str text, bool controls)
{
    size_t kept = 0;
    for (size_t offset = 0; offset < text.size;) {
        size_t start = offset;
        int32_t code = next_character(text, &offset);
        if (code != INVALID && !(controls && is_control(code)))
            continue;
        pfl_put(out, text.at + kept, start - kept);
        for (kept = start; kept < offset; kept++)
            pfl_putf(out, "\\x%02X", (uint8_t)text.at[kept]);
    }
    if (kept < text.size)
        pfl_put(out, text.at + kept, text.size - kept);
}

void pfl_put_utf8(struct pfl_buffer *out, struct pfl_str text)
{
    if (is_ascii(text))
        pfl_put_str(out, text);
    else
        put_escaped(out, text, false);
}

void pfl_put_printable(struct pfl_buffer *out, struct pfl_str text)
{
    put_escaped(out, text, true);
}

void pfl_put_json_string(struct pfl_buffer *out, struct pfl_str text)
{
    pfl_putc(out, '"');
    size_t kept = 0;
    for (size_t offset = 0; offset < text.size;) {
        size_t start = offset;
        uint8_t byte = (uint8_t)text.at[offset];
        if (likely(byte >= 0x20 && byte < 0x7f && byte != '"' && byte != '\\')) {
            offset++;
            continue;
        }
        int32_t code = next_character(text, &offset);
        if (code >= 0x80 && !is_control(code))
            continue;
        pfl_put(out, text.at + kept, start - kept);
        kept = offset;
        if (code == INVALID)
            pfl_putf(out, "\\\\x%02X", byte);
        else if (is_control(code))
            pfl_putf(out, "\\u%04x", (unsigned)code);
        else
            pfl_put(out, (char[]){'\\', (char)byte}, 2);
    }
    if (kept < text.size)
        pfl_put(out, text.at + kept, text.size - kept);
    pfl_putc(out, '"');
}

void pfl_put_hex(struct pfl_buffer *out, struct pfl_str bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = (uint8_t)bytes.at[i];
        pfl_put(out, (char[]){hex_digits[byte >> 4], hex_digits[byte & 15]}, 2);
    }
}

// wcwidth() would do, but it knows only ASCII in the C locale.
static size_t character_width(int32_t code)
{
    return code < 0x80 ? 1 : (size_t)utf8proc_charwidth(code);
}

size_t pfl_text_width(struct pfl_str text)
{
    size_t width = 0;
    for (size_t offset = 0; offset < text.size;)
        width += character_width(next_character(text, &offset));
    return width;
}

struct pfl_str pfl_text_head(struct pfl_str text, size_t width)
{
    size_t used = 0;
    for (size_t offset = 0; offset < text.size;) {
        size_t start = offset;
        used += character_width(next_character(text, &offset));
        if (used > width)
            return (struct pfl_str){text.at, start};
    }
    return text;
}

unsigned pfl_edit_distance(const char *a, const char *b)
{
    size_t a_size = strlen(a), b_size = strlen(b);
    if (a_size > LONGEST_WORD || b_size > LONGEST_WORD)
        return LONGEST_WORD;
    unsigned row[LONGEST_WORD + 1];
    for (unsigned j = 0; j <= b_size; j++)
        row[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        unsigned diagonal = row[0]++;
        for (size_t j = 0; j < b_size; j++) {
            unsigned replaced = diagonal + ((a[i] | 0x20) != (b[j] | 0x20));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b_size];
}

void pfl_guess_offer(struct pfl_guess *guess, const char *candidate)
{
    unsigned distance = pfl_edit_distance(guess->word, candidate);
    bool close = distance <= 2 && distance < strlen(guess->word);
    if (close && (!guess->best || distance < guess->distance)) {
        guess->best = candidate;
        guess->distance = distance;
    }
}

struct pfl_str pfl_bare_name(struct pfl_str name)
{
    // The parameters are the last bracketed group, if only qualifiers and clone notes follow it.
    size_t end = name.size;
    while (end && name.at[end - 1] != ')')
        end--;
    if (!end || (end < name.size && name.at[end] != ' '))
        return name;
    for (size_t open = 0; end--;) {
        open += name.at[end] == ')';
        if (name.at[end] == '(' && --open == 0)
            break;
    }
    if (end == 0 || end > name.size || name.at[end - 1] == ' ' || name.at[0] == '<') // That is Rust, which has none.
        return name;
    if (pfl_str_ends(name, "operator()") && (end == strlen("operator") || name.at[end - strlen("operator") - 1] == ':'))
        return name; // Those brackets are its name.
    const char *blank = memchr(name.at, ' ', end);
    struct pfl_str method =
        blank ? (struct pfl_str){blank + 1, (size_t)(name.at + end - blank - 1)} : (struct pfl_str){0};
    if (blank && memchr(method.at, '.', method.size) && !memchr(method.at, ' ', method.size) &&
        !memchr(name.at, ':', end))
        return method; // Java has TYPE CLASS.METHOD.
    // In C++, only templates have their return type in their name. It ends at the last blank outside brackets.
    size_t start = 0, depth = 0;
    for (size_t i = 0; i < end && name.at[end - 1] == '>'; i++) {
        char letter = name.at[i];
        struct pfl_str rest = {name.at + i, end - i};
        if (depth == 0 && pfl_str_starts(rest, "operator") && rest.size > 8 &&
            strchr(" <>()[]=!+-*/%^&|~,\"", rest.at[8]) && (i == 0 || strchr(" :", name.at[i - 1])))
            break;
        depth += (letter == '<' || letter == '(') - ((letter == '>' || letter == ')') && depth);
        start = letter == ' ' && depth == 0 ? i + 1 : start;
    }
    return (struct pfl_str){name.at + start, end - start};
}
