// JFR's integers and strings. The bytes must be followed by JFR_PADDING more, so that an integer is one load.
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"

enum { JFR_PADDING = 16 };

#define JFR_MORE_BITS UINT64_C(0x8080808080808080)

static ALWAYS_INLINE void jfr_advance(struct cursor *in, size_t size)
{
    if (unlikely(size > cursor_left(in))) {
        in->overrun = true;
        size = cursor_left(in);
    }
    in->pos += size;
}

/** LEB128, but that a ninth byte has eight bits. */
static ALWAYS_INLINE uint64_t jfr_take_integer(struct cursor *in)
{
    uint64_t word = load64(in->pos, false), last_bytes = ~word & JFR_MORE_BITS, ninth = 0;
    size_t size = 9;
    if (likely(last_bytes)) {
        size = (size_t)__builtin_ctzll(last_bytes) / 8 + 1;
        word &= last_bytes ^ (last_bytes - 1);
    } else {
        ninth = (uint64_t)in->pos[8] << 56;
    }
    jfr_advance(in, size);
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x0fffffff) | (word & 0x0fffffff00000000) >> 4 | ninth;
}

/** Counts the ends of integers eight bytes at a time, for as long as none has nine bytes, and all are to be skipped. */
static ALWAYS_INLINE void jfr_skip_integers(struct cursor *in, uint64_t count)
{
    for (; count && !in->overrun; count--) {
        unsigned open_bits = 0; // Of the integer that the last word left unfinished.
        for (; count > 8 && cursor_left(in) >= 8; in->pos += 8) {
            uint64_t last_bytes = ~load64(in->pos, false) & JFR_MORE_BITS;
            if (unlikely(!(last_bytes << open_bits)))
                break;
            count -= (last_bytes >> 7) * 0x0101010101010101 >> 56;
            open_bits = (unsigned)__builtin_clzll(last_bytes);
        }
        in->pos -= open_bits / 8;
        jfr_take_integer(in);
    }
}

/** Takes an integer, and steps over two more. */
static ALWAYS_INLINE uint64_t jfr_take_first_of_three(struct cursor *in)
{
    struct cursor first = *in;
    uint64_t last_bytes = ~load64(in->pos, false) & JFR_MORE_BITS;
    last_bytes &= last_bytes - 1;
    last_bytes &= last_bytes - 1;
    if (likely(last_bytes))
        jfr_advance(in, (size_t)__builtin_ctzll(last_bytes) / 8 + 1);
    else
        jfr_skip_integers(in, 3);
    return jfr_take_integer(&first);
}

/**
 * Appends a string as UTF-8, or steps over it if `out` is NULL. An encoding that does not exist counts as an overrun.
 * @return 0, or for a string that is in a pool, its key.
 */
uint64_t jfr_take_string(struct cursor *in, struct pfl_buffer *out);
