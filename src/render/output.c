#include "render/output.h"

#include "base/text.h"

enum { NARROWEST_LINE = 20 };

pfl_error *pfl_output_flush(struct pfl_output *output)
{
    TRY(pfl_buffer_check(&output->text));
    int status = output->text.size ? output->sink.write(output->sink.user, output->text.at, output->text.size) : 0;
    output->text.size = 0;
    return status ? pfl_write_error(output->sink.name, status) : NULL;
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
