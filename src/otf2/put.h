// Stores values as a little-endian file has them. With a constant type, each is a few instructions.
#pragma once

#include "base/bytes.h"
#include "otf2/catalogue.h"

enum { OTF2_LONGEST_SHORT_RECORD = 254, OTF2_LONGEST_VALUE = 9 };

/** The bytes that a value has in memory, and whether a file compresses them. Unknown types are 64 compressed bits. */
static ALWAYS_INLINE unsigned otf2_size_of(unsigned type, bool *compressed)
{
    *compressed = false;
    switch (type) {
    case OTF2_U8:
    case OTF2_I8:
        return 1;
    case OTF2_U16:
    case OTF2_I16:
        return 2;
    case OTF2_FLOAT:
        return 4;
    case OTF2_DOUBLE:
    case OTF2_TICK:
        return 8;
    default:
        *compressed = true;
        return type == OTF2_U32 || type == OTF2_I32 || (otf2_is_reference(type) && type != OTF2_LOCATION) ? 4 : 8;
    }
}

/** The most bytes that a field or an item of a list takes. Not for text. */
static ALWAYS_INLINE size_t otf2_longest(enum otf2_type layout)
{
    if (layout >= OTF2_TYPED)
        return (layout == OTF2_KEYED ? 5 : layout == OTF2_PROPERTY) + 1 + OTF2_LONGEST_VALUE;
    bool compressed;
    unsigned size = otf2_size_of(layout, &compressed);
    return size + compressed;
}

/** Returns the end of the value, but may write as far as the longest value of its type would reach. */
static ALWAYS_INLINE uint8_t *otf2_put(uint8_t *pos, unsigned type, uint64_t bits)
{
    bool compressed;
    unsigned size = otf2_size_of(type, &compressed), width = size;
    if (compressed) {
        uint64_t ones = UINT64_MAX >> (64 - 8 * size);
        bits &= ones;
        if (unlikely(bits == ones) && type != OTF2_I32 && type != OTF2_I64) {
            *pos = OTF2_ALL_ONES;
            return pos + 1;
        }
        // Counting leading zeros is slow on some processors, and for 32 bits comparing is no longer.
        width = size == 4 ? (unsigned)((bits != 0) + (bits > 0xff) + (bits > 0xffff) + (bits > 0xffffff))
                          : (63 ^ (unsigned)__builtin_clzll(bits | 1)) / 8 + (bits != 0);
        *pos++ = (uint8_t)width;
    }
    if (size == 8)
        memcpy(pos, &bits, 8);
    else if (size == 4)
        memcpy(pos, &bits, 4);
    else
        memcpy(pos, &bits, size == 2 ? 2 : 1);
    return pos + width;
}

static inline size_t otf2_exact_size(unsigned type, uint64_t bits)
{
    uint8_t scratch[OTF2_LONGEST_VALUE];
    return (size_t)(otf2_put(scratch, type, bits) - scratch);
}

/** otf2_put() for any layout but text. `type` is that of the value, which a plain layout has too. */
static ALWAYS_INLINE uint8_t *otf2_put_value(uint8_t *pos, enum otf2_type layout, uint32_t key, unsigned type,
                                             uint64_t bits)
{
    if (layout >= OTF2_PROPERTY)
        pos = layout == OTF2_KEYED ? otf2_put(pos, OTF2_U32, key) : otf2_put(pos, OTF2_U8, key);
    if (layout >= OTF2_TYPED)
        *pos++ = (uint8_t)type;
    return otf2_put(pos, layout == OTF2_READING ? OTF2_U64 : type, bits);
}

/** The bytes of the id and length of a record whose fields take at most `longest`. */
static ALWAYS_INLINE size_t otf2_head_size(bool bare, size_t longest)
{
    return bare ? 1 : longest <= OTF2_LONGEST_SHORT_RECORD ? 2 : 2 + sizeof(uint64_t);
}

/** Stores the id and the length, once the fields are in place between `start + head_size` and `end`. */
static ALWAYS_INLINE void otf2_put_head(uint8_t *start, size_t head_size, uint8_t id, const uint8_t *end)
{
    size_t length = (size_t)(end - start) - head_size;
    start[0] = id;
    if (head_size > 1)
        start[1] = head_size == 2 ? (uint8_t)length : OTF2_ALL_ONES;
    if (head_size > 2)
        store_le64(start + 2, length);
}
