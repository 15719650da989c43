// Unaligned loads in either byte order, and a cursor that never reads past its end.
#pragma once

#include "base/common.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "perfloom reads big-endian files, on little-endian hosts");

static inline uint16_t load16(const void *at, bool big_endian)
{
    uint16_t value;
    memcpy(&value, at, sizeof value);
    return unlikely(big_endian) ? __builtin_bswap16(value) : value;
}

static inline uint32_t load32(const void *at, bool big_endian)
{
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return unlikely(big_endian) ? __builtin_bswap32(value) : value;
}

static inline uint64_t load64(const void *at, bool big_endian)
{
    uint64_t value;
    memcpy(&value, at, sizeof value);
    return unlikely(big_endian) ? __builtin_bswap64(value) : value;
}

static inline void store_le64(void *at, uint64_t value)
{
    memcpy(at, &value, sizeof value);
}

/** Reads fields in turn. Past the end it gives zeros and sets `overrun`, so a record is checked once. */
struct cursor {
    const uint8_t *pos, *end;
    bool big_endian, overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size, bool big_endian)
{
    return (struct cursor){bytes, (const uint8_t *)bytes + size, big_endian, false};
}

static inline size_t cursor_left(const struct cursor *in)
{
    return (size_t)(in->end - in->pos);
}

/** Steps over `count` items and returns where they start, or NULL if they are not all there. */
static inline const uint8_t *take_items(struct cursor *in, uint64_t count, uint64_t item_size)
{
    uint64_t size;
    if (unlikely(__builtin_mul_overflow(count, item_size, &size) || size > cursor_left(in))) {
        in->pos = in->end;
        in->overrun = true;
        return NULL;
    }
    in->pos += size;
    return in->pos - size;
}

static inline const uint8_t *take_bytes(struct cursor *in, uint64_t size)
{
    return take_items(in, size, 1);
}

static inline uint8_t take8(struct cursor *in)
{
    const uint8_t *at = take_bytes(in, 1);
    return at ? *at : 0;
}

static inline uint16_t take16(struct cursor *in)
{
    const uint8_t *at = take_bytes(in, 2);
    return at ? load16(at, in->big_endian) : 0;
}

static inline uint32_t take32(struct cursor *in)
{
    const uint8_t *at = take_bytes(in, 4);
    return at ? load32(at, in->big_endian) : 0;
}

static inline uint64_t take64(struct cursor *in)
{
    const uint8_t *at = take_bytes(in, 8);
    return at ? load64(at, in->big_endian) : 0;
}

/** A string in a field of `size` bytes, padded with NULs. */
static inline struct pfl_str take_padded(struct cursor *in, uint64_t size)
{
    const uint8_t *at = take_bytes(in, size);
    return at ? pfl_padded_str(at, size) : pfl_cstr("");
}

/** A string and the NUL that ends it. */
static inline struct pfl_str take_string(struct cursor *in)
{
    struct pfl_str text = pfl_padded_str(in->pos, cursor_left(in));
    return take_bytes(in, text.size + 1) ? text : pfl_cstr("");
}
