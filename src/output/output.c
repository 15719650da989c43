#include "output/output.h"

#include <zlib.h>

#include "base/shortage.h"
#include "base/text.h"

enum { NARROWEST_LINE = 20 };

/** Higher levels take several times as long, and gain a tenth. */
enum { GZIP_LEVEL = 2, GZIP_WINDOW_BITS = 16 + MAX_WBITS, GZIP_MEMORY_LEVEL = 8, GZIP_BLOCK = 32 << 10 };

void pfl_output_free(struct pfl_output *output)
{
    if (output->gzip)
        deflateEnd(output->gzip);
    free(output->gzip);
    pfl_buffer_free(&output->text);
}

static pfl_error *hand_over(const struct pfl_output *output, const void *bytes, size_t size)
{
    TRY(pfl_job_check(output->job));
    int status = size ? output->sink.write(output->sink.user, bytes, size) : 0;
    return status ? pfl_write_error(output->sink.name, status) : NULL;
}

static pfl_error *compress_text(struct pfl_output *output, size_t size, int flush)
{
    if (!output->gzip) {
        TRY(ALLOCATE(output->gzip, 1));
        if (deflateInit2(output->gzip, GZIP_LEVEL, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                         Z_DEFAULT_STRATEGY) != Z_OK)
            return pfl_no_memory();
    }
    if (size > UINT32_MAX)
        return pfl_no_memory();
    output->gzip->next_in = (Bytef *)output->text.at;
    output->gzip->avail_in = (uInt)size;
    do {
        Bytef block[GZIP_BLOCK];
        output->gzip->next_out = block;
        output->gzip->avail_out = sizeof block;
        deflate(output->gzip, flush);
        TRY(hand_over(output, block, sizeof block - output->gzip->avail_out));
    } while (output->gzip->avail_out == 0);
    return NULL;
}

static pfl_error *flush_text(struct pfl_output *output, int flush)
{
    TRY(pfl_check_shortage(pfl_buffer_check(&output->text)));
    size_t size = output->text.size;
    output->text.size = 0;
    return output->sink.gzip ? compress_text(output, size, flush) : hand_over(output, output->text.at, size);
}

pfl_error *pfl_output_flush(struct pfl_output *output)
{
    return flush_text(output, Z_NO_FLUSH);
}

pfl_error *pfl_output_finish(struct pfl_output *output)
{
    return flush_text(output, Z_FINISH);
}

void pfl_output_styled(struct pfl_output *output, enum pfl_style style, struct pfl_str text)
{
    static const char *const codes[] = {
        [PFL_STRONG] = "\033[1m", [PFL_FAINT] = "\033[2m", [PFL_ALARM] = "\033[1;33m", [PFL_NOTICE] = "\033[36m"};
    bool colored = output->sink.color && style != PFL_PLAIN;
    pfl_puts(&output->text, colored ? codes[style] : "");
    pfl_put_str(&output->text, text);
    pfl_puts(&output->text, colored ? "\033[0m" : "");
}

void pfl_output_wrapped(struct pfl_output *output, size_t indent, struct pfl_str text)
{
    size_t column = indent;
    for (size_t start = 0, end; start < text.size; start = end + 1) {
        const char *blank = memchr(text.at + start, ' ', text.size - start);
        end = blank ? (size_t)(blank - text.at) : text.size;
        struct pfl_str word = {text.at + start, end - start};
        size_t width = pfl_text_width(word);
        if (start && column + 1 + width > output->sink.width) {
            pfl_putc(&output->text, '\n');
            pfl_put_repeated(&output->text, ' ', indent);
            column = indent;
        } else if (start) {
            pfl_putc(&output->text, ' ');
            column++;
        }
        for (size_t room = output->sink.width - MIN(indent, output->sink.width);
             width > room && room >= NARROWEST_LINE;) {
            struct pfl_str head = pfl_text_head(word, room);
            pfl_putf(&output->text, "%.*s\n%*s", STR_ARGS(head), (int)indent, "");
            word = (struct pfl_str){word.at + head.size, word.size - head.size};
            width -= pfl_text_width(head);
        }
        pfl_put_str(&output->text, word);
        column += width;
    }
    pfl_putc(&output->text, '\n');
}

bool pfl_looks_like_formula(struct pfl_str text)
{
    return text.size && text.at[0] && strchr("=+-@\t\r", text.at[0]);
}

void pfl_put_unquoted(struct pfl_buffer *out, struct pfl_str text)
{
    for (size_t start = 0, end; start < text.size; start = end) {
        for (end = start + 1; end < text.size && text.at[end - 1] != ',' && text.at[end - 1] != ';';)
            end++;
        struct pfl_str part = {text.at + start, end - start};
        pfl_puts(out, pfl_looks_like_formula(part) || part.at[0] == '"' ? "'" : "");
        pfl_put_printable(out, part);
    }
}

static bool is_letter_or_digit(struct pfl_str text, size_t index)
{
    unsigned letter = index < text.size ? (uint8_t)text.at[index] : 0;
    return (letter | 0x20) - 'a' < 26 || letter - '0' < 10;
}

void pfl_put_markdown(struct pfl_buffer *out, struct pfl_str text)
{
    SCOPED_BUFFER(printable);
    pfl_put_printable(&printable, text);
    out->failed |= printable.failed;
    text = pfl_buffer_str(&printable);
    for (size_t i = 0; i < text.size; i++) {
        bool inside_word = text.at[i] == '_' && is_letter_or_digit(text, i - 1) && is_letter_or_digit(text, i + 1);
        if (!inside_word && strchr("\\`*_[]<>|&~$#", text.at[i]))
            pfl_putc(out, '\\');
        pfl_putc(out, text.at[i]);
    }
}
