#include "base/encoding.h"

#include <errno.h>
#include <iconv.h>

enum { BLOCK = 256 << 10, HEAD = 4096 };

struct mark {
    const char *bytes;
    const char *encoding; /**< As iconv names it, or NULL for UTF-8. */
};

static struct mark mark_of(struct pfl_str head)
{
    static const struct mark marks[] = {{"\xef\xbb\xbf"}, {"\xff\xfe", "UTF-16LE"}, {"\xfe\xff", "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (pfl_str_starts(head, marks[i].bytes))
            return marks[i];
    return (struct mark){""};
}

// A program that reads a mark as text and saves with a mark of its own leaves several.
static struct pfl_str after_marks(struct pfl_str text, struct mark mark)
{
    size_t size = strlen(mark.bytes);
    while (size && pfl_str_starts(text, mark.bytes))
        text = (struct pfl_str){text.at + size, text.size - size};
    return text;
}

bool pfl_is_text(struct pfl_str head)
{
    return mark_of(head).encoding || !head.size || !memchr(head.at, 0, head.size);
}

void pfl_text_decoder_free(struct pfl_text_decoder *decoder)
{
    if (decoder->converter)
        iconv_close(decoder->converter);
    pfl_buffer_free(&decoder->held);
}

static pfl_error *take_mark(struct pfl_text_decoder *decoder, struct pfl_str *block)
{
    struct mark mark = mark_of(*block);
    *block = after_marks(*block, mark);
    decoder->begun = true;
    if (!mark.encoding)
        return NULL;
    iconv_t opened = iconv_open("UTF-8", mark.encoding);
    if ((intptr_t)opened == -1)
        return errno == ENOMEM ? pfl_no_memory()
                               : pfl_fail(PFL_UNSUPPORTED, decoder->path,
                                          "save it as UTF-8, or install the C library's gconv modules",
                                          "is UTF-16 text, which this system's iconv cannot decode");
    decoder->converter = opened;
    return NULL;
}

pfl_error *pfl_text_decoder_put(struct pfl_text_decoder *decoder, struct pfl_str block, struct pfl_buffer *out)
{
    if (block.size && !decoder->begun)
        TRY(take_mark(decoder, &block));
    if (!decoder->converter || !block.size) {
        pfl_put_str(out, block);
        return pfl_buffer_check(out);
    }
    struct pfl_buffer *held = &decoder->held;
    pfl_put_str(held, block);
    if (held->failed || !pfl_buffer_reserve(out, held->size / 2 * 3)) // Two bytes give three at most.
        return pfl_no_memory();
    char *from = held->at, *to = out->at + out->size;
    size_t room = held->size / 2 * 3;
    while (iconv(decoder->converter, &from, &held->size, &to, &room) == (size_t)-1 && errno == EILSEQ) {
        to = mempcpy(to, "\ufffd", 3);
        room -= 3;
        from += 2;
        held->size -= 2;
    }
    memmove(held->at, from, held->size);
    out->size = (size_t)(to - out->at);
    return NULL;
}

pfl_error *pfl_decode_text(const char *path, struct pfl_buffer *text)
{
    if (!*mark_of(pfl_buffer_str(text)).bytes)
        return NULL;
    SCOPED(pfl_text_decoder_free) struct pfl_text_decoder decoder = {path};
    SCOPED_BUFFER(encoded);
    encoded = *text;
    struct pfl_str bytes = pfl_buffer_str(&encoded);
    *text = (struct pfl_buffer){0};
    for (size_t done = 0; done < bytes.size; done += BLOCK)
        TRY(pfl_text_decoder_put(&decoder, (struct pfl_str){bytes.at + done, MIN(bytes.size - done, BLOCK)}, text));
    return NULL;
}

static pfl_error *convert(const struct pfl_input *input, const struct pfl_job *job, struct pfl_input *temporary)
{
    SCOPED(pfl_text_decoder_free) struct pfl_text_decoder decoder = {input->path};
    SCOPED_BUFFER(text);
    SCOPED_FREE char *block = NULL;
    TRY(ALLOCATE(block, BLOCK));
    TRY(pfl_input_create_temporary(input->path, temporary));
    struct pfl_meter meter = {job, "decoding", input->path, input->size, 0};
    for (uint64_t done = 0; done < input->size; done += BLOCK, text.size = 0) {
        size_t size = MIN(input->size - done, BLOCK);
        TRY(pfl_input_read(input, done, block, size, "the text"));
        TRY(pfl_text_decoder_put(&decoder, (struct pfl_str){block, size}, &text));
        TRY(pfl_input_append(temporary, text.at, text.size));
        TRY(pfl_meter_advance(&meter, size));
    }
    return NULL;
}

pfl_error *pfl_decode_input(struct pfl_input *input, const struct pfl_job *job)
{
    char bytes[HEAD];
    struct pfl_str head = {bytes, MIN(input->size, sizeof bytes)};
    TRY(pfl_input_read(input, 0, bytes, head.size, "the text"));
    struct mark mark = mark_of(head);
    if (!mark.encoding) {
        size_t marks = head.size - after_marks(head, mark).size;
        input->base += marks;
        input->size -= marks;
        return NULL;
    }
    SCOPED_INPUT(encoded);
    encoded = *input;
    *input = (struct pfl_input){.path = encoded.path};
    return convert(&encoded, job, input);
}
