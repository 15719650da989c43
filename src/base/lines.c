#include "base/lines.h"

#include "base/encoding.h"
#include "base/pipe.h"

enum { BLOCK = 256 << 10, FIRST_STEP = 1024, LARGEST_TEXT = 1 << 30 };
/** A file of unknown size is refused only once this much is held. */
enum { LARGEST_PIPED = 128 << 20 };

static pfl_error *too_large(const char *path, size_t most, bool piped)
{
    return pfl_fail(PFL_LIMIT, path, piped ? "save it as a file first" : "check that it is the right file",
                    "is larger than the limit of %zu %s%s", most >> (most >> 30 ? 30 : 20), most >> 30 ? "GiB" : "MiB",
                    piped ? " for a pipe" : "");
}

pfl_error *pfl_read_file(const char *path, size_t most, const struct pfl_job *job, struct pfl_buffer *out)
{
    SCOPED_INPUT(input);
    TRY(pfl_pipe_open(path, &input));
    bool piped = !input.size && most > LARGEST_PIPED;
    most = piped ? LARGEST_PIPED : most;
    struct pfl_meter meter = {job, "reading", path, input.size, 0};
    for (size_t count = BLOCK; count == BLOCK && MAX(out->size, input.size) <= most; out->size += count) {
        if (!pfl_buffer_reserve(out, out->size ? BLOCK : input.size + BLOCK))
            return pfl_no_memory();
        TRY(pfl_pipe_read(input.fd, &meter, out->at + out->size, BLOCK, &count));
    }
    return MAX(out->size, input.size) > most ? too_large(path, most, piped) : NULL;
}

pfl_error *pfl_lines_read(const char *path, const struct pfl_job *job, struct pfl_lines *out)
{
    TRY(pfl_read_file(path, LARGEST_TEXT, job, &out->text));
    return pfl_decode_text(path, &out->text);
}

pfl_error *pfl_lines_load(const struct pfl_input *input, struct pfl_lines *out)
{
    if (input->size > LARGEST_TEXT)
        return too_large(input->path, LARGEST_TEXT, false);
    if (!pfl_buffer_reserve(&out->text, input->size))
        return pfl_no_memory();
    TRY(pfl_input_read(input, 0, out->text.at, input->size, "the text"));
    out->text.size = input->size;
    return pfl_decode_text(input->path, &out->text);
}

bool pfl_lines_of_head(struct pfl_str head, struct pfl_lines *out)
{
    if (!head.size || !pfl_is_text(head))
        return false;
    pfl_put_str(&out->text, head);
    pfl_error *error = pfl_decode_text(NULL, &out->text);
    bool decoded = !error && !out->text.failed;
    pfl_error_free(error);
    pfl_end_lines_with_lf(out->text.at, out->text.size);
    return decoded;
}

static bool is_blank(char letter)
{
    return letter == ' ' || letter == '\t' || letter == '\032'; // Some Windows tools end a file with Ctrl-Z.
}

static struct pfl_str trimmed(struct pfl_str text)
{
    for (; text.size && is_blank(text.at[0]); text.size--)
        text.at++;
    while (text.size && is_blank(text.at[text.size - 1]))
        text.size--;
    return text;
}

bool pfl_lines_next(struct pfl_lines *lines, struct pfl_str *out)
{
    const char *text = lines->text.at;
    for (*out = (struct pfl_str){0}; !out->size && lines->next < lines->text.size; lines->number++) {
        size_t end = lines->next;
        while (end < lines->text.size && text[end] != '\n' && text[end] != '\r')
            end++;
        *out = trimmed((struct pfl_str){text + lines->next, end - lines->next});
        lines->next = end + 1 + (end + 1 < lines->text.size && text[end] == '\r' && text[end + 1] == '\n');
    }
    return out->size != 0;
}

pfl_error *pfl_lines_report(struct pfl_lines *lines, struct pfl_meter *meter)
{
    lines->reported = MIN(lines->reported, lines->next);
    size_t step = lines->next - lines->reported;
    if (step < BLOCK)
        return NULL;
    lines->reported = lines->next;
    return pfl_meter_advance(meter, step);
}

// Takes 64 bytes at a time, since a search for each CR doubles the time to index a symbol file from Windows.
static char *skip_crlf(char *at, const char *end)
{
    for (; end - at > 64; at += 64) {
        int8_t __attribute__((vector_size(16))) bytes, following, found = {0};
#pragma GCC unroll 4
        for (size_t i = 0; i < 64; i += sizeof bytes) {
            memcpy(&bytes, at + i, sizeof bytes);
            memcpy(&following, at + i + 1, sizeof bytes);
            found |= (bytes == '\r') & (following != '\n');
        }
        uint64_t halves[2];
        memcpy(halves, &found, sizeof halves);
        if (halves[0] | halves[1])
            break;
    }
    return at;
}

void pfl_end_lines_with_lf(char *text, size_t size)
{
    char *at = size ? memchr(text, '\r', size) : NULL;
    if (!at)
        return;
    const char *end = text + size;
    for (at = skip_crlf(at, end); at < end; at++)
        if (*at == '\r' && (at + 1 == end || at[1] != '\n'))
            *at = '\n';
}

static pfl_error *read_step(struct pfl_line_blocks *blocks, struct pfl_str *out)
{
    blocks->step = blocks->step ? MIN(blocks->step * 4, BLOCK) : FIRST_STEP;
    size_t size = MIN(blocks->input->size - blocks->next, blocks->step);
    if (!pfl_buffer_reserve(&blocks->bytes, size))
        return pfl_no_memory();
    char *at = blocks->bytes.at + blocks->bytes.size;
    TRY(pfl_input_read(blocks->input, blocks->next, at, size, "a line"));
    size -= at[size - 1] == '\r' && blocks->next + size < blocks->input->size; // Its LF may follow.
    pfl_end_lines_with_lf(at, size);
    blocks->next += size;
    blocks->bytes.size += size;
    *out = (struct pfl_str){at, size};
    return NULL;
}

pfl_error *pfl_line_blocks_next(struct pfl_line_blocks *blocks, struct pfl_str *out)
{
    struct pfl_buffer *bytes = &blocks->bytes;
    const char *end = NULL;
    bool too_long = false;
    blocks->start = blocks->next;
    for (bytes->size = 0; !end && blocks->next < blocks->input->size;) {
        too_long |= bytes->size > PFL_LONGEST_BLOCK_LINE;
        bytes->size = too_long ? 0 : bytes->size;
        struct pfl_str read;
        TRY(read_step(blocks, &read));
        end = too_long ? memchr(read.at, '\n', read.size) : memrchr(read.at, '\n', read.size);
    }
    size_t unused = end ? bytes->size - (size_t)(end + 1 - bytes->at) : 0;
    blocks->next -= unused;
    bytes->size = too_long ? 0 : bytes->size - unused;
    pfl_puts(bytes, too_long ? "?\n" : !end && bytes->size ? "\n" : "");
    size_t size = bytes->size;
    pfl_put_repeated(bytes, 0, PFL_BLOCK_PADDING);
    *out = (struct pfl_str){bytes->at, size};
    return pfl_buffer_check(bytes);
}

struct pfl_str pfl_take_line(struct pfl_str *text)
{
    const char *end = text->size ? memchr(text->at, '\n', text->size) : NULL;
    struct pfl_str line = {text->at, end ? (size_t)(end - text->at) : text->size};
    *text = end ? (struct pfl_str){end + 1, text->size - line.size - 1} : pfl_cstr("");
    while (line.size && line.at[line.size - 1] == '\r')
        line.size--;
    return trimmed(line);
}

struct pfl_str pfl_take_word(struct pfl_str *line)
{
    struct pfl_str word = {line->at, 0};
    while (word.size < line->size && !is_blank(word.at[word.size]))
        word.size++;
    *line = trimmed((struct pfl_str){word.at + word.size, line->size - word.size});
    return word;
}

bool pfl_parse_hex(struct pfl_str word, uint64_t *out)
{
    size_t first = pfl_str_starts(word, "0x") || pfl_str_starts(word, "0X") ? 2 : 0;
    *out = 0;
    for (size_t i = first; i < word.size; i++) {
        unsigned letter = (uint8_t)word.at[i], digit = letter - '0', hex = (letter | 0x20) - 'a';
        if ((digit > 9 && hex > 5) || *out >> 60)
            return false;
        *out = *out << 4 | (digit <= 9 ? digit : hex + 10);
    }
    return word.size > first;
}
