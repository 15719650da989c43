#include "formats/jfr/values.h"

#include <utf8proc.h>

enum encoding { NULL_STRING, EMPTY_STRING, POOLED, UTF8, UTF16, LATIN1 };

static void put_character(struct pfl_buffer *out, int32_t code)
{
    uint8_t bytes[4];
    pfl_put(out, bytes, (size_t)utf8proc_encode_char(utf8proc_codepoint_valid(code) ? code : 0xfffd, bytes));
}

// Each UTF-16 unit is written as an integer.
static void take_units(struct cursor *in, uint64_t count, struct pfl_buffer *out)
{
    for (; count && !in->overrun; count--) {
        int32_t code = (uint16_t)jfr_take_integer(in);
        struct cursor ahead = *in;
        int32_t low = count > 1 && code >> 10 == 0xd800 >> 10 ? (uint16_t)jfr_take_integer(&ahead) : 0;
        if (low >> 10 == 0xdc00 >> 10) {
            code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
            *in = ahead;
            count--;
        }
        put_character(out, code);
    }
}

uint64_t jfr_take_string(struct cursor *in, struct pfl_buffer *out)
{
    uint8_t encoding = take8(in);
    if (encoding > LATIN1)
        jfr_advance(in, SIZE_MAX);
    if (encoding <= EMPTY_STRING || encoding > LATIN1)
        return 0;
    uint64_t number = jfr_take_integer(in);
    if (encoding == POOLED)
        return number;
    if (encoding == UTF16) {
        if (out)
            take_units(in, number, out);
        else
            jfr_skip_integers(in, number);
        return 0;
    }
    const uint8_t *bytes = take_bytes(in, number);
    if (bytes && out && encoding == UTF8)
        pfl_put(out, bytes, number);
    for (size_t i = 0; bytes && out && encoding == LATIN1 && i < number; i++)
        put_character(out, bytes[i]);
    return 0;
}
