// Writes the wire format of protocol buffers.
#pragma once

#include "base/text.h"

enum { PROTOBUF_NUMBER = 0, PROTOBUF_64 = 1, PROTOBUF_BYTES = 2, PROTOBUF_LONGEST_VARINT = 10 };

static inline char *protobuf_format_varint(char *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out = (char)value;
    return out + 1;
}

static inline void protobuf_varint(struct pfl_buffer *out, uint64_t value)
{
    if (pfl_buffer_reserve(out, PROTOBUF_LONGEST_VARINT))
        out->size = (size_t)(protobuf_format_varint(out->at + out->size, value) - out->at);
}

/** For any field of a varint type but the zigzag ones. */
static inline void protobuf_number(struct pfl_buffer *out, unsigned field, uint64_t value)
{
    protobuf_varint(out, field << 3 | PROTOBUF_NUMBER);
    protobuf_varint(out, value);
}

/** For a double or a fixed64. */
static inline void protobuf_fixed(struct pfl_buffer *out, unsigned field, const void *value)
{
    protobuf_varint(out, field << 3 | PROTOBUF_64);
    pfl_put(out, value, sizeof(uint64_t));
}

/** Starts a message or a packed list, and returns what protobuf_end() needs. Flush nothing in between. */
static inline size_t protobuf_begin(struct pfl_buffer *out, unsigned field)
{
    protobuf_varint(out, field << 3 | PROTOBUF_BYTES);
    pfl_putc(out, 0);
    return out->size;
}

/** Most lengths fit the one byte that was left for them. */
static inline void protobuf_end(struct pfl_buffer *out, size_t start)
{
    char length[PROTOBUF_LONGEST_VARINT];
    size_t size = out->size - start, width = (size_t)(protobuf_format_varint(length, size) - length);
    if (out->failed || !pfl_buffer_reserve(out, width))
        return;
    if (width > 1)
        memmove(out->at + start + width - 1, out->at + start, size);
    memcpy(out->at + start - 1, length, width);
    out->size += width - 1;
}

/** The text is made valid UTF-8, without which parsers refuse the whole message. */
static inline void protobuf_text(struct pfl_buffer *out, unsigned field, struct pfl_str text)
{
    size_t start = protobuf_begin(out, field);
    pfl_put_utf8(out, text);
    protobuf_end(out, start);
}
