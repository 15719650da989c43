// Turns any record of the catalogue into values, and back into bytes.
#pragma once

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/vec.h"
#include "otf2/catalogue.h"

/** A 32-bit value that OTF2 calls undefined. One of 64 bits is UINT64_MAX. */
#define OTF2_UNDEFINED UINT32_MAX

struct otf2_value {
    uint64_t bits; /**< Signed values are widened; a float keeps its 32 bits. For a list, its length. */
    uint32_t key;  /**< Of an attribute or property. */
    uint32_t type;
};

/** A zeroed one is ready for use, again and again. Free `list.at` when done. */
struct otf2_record {
    const struct otf2_kind *kind;
    unsigned present; /**< The fields that the writer knew. The others are 0, or undefined if they are references. */
    struct otf2_value values[OTF2_MOST_FIELDS];
    VEC(struct otf2_value) list; /**< No record has more than one. */
    struct pfl_str text;         /**< Nor more than one text. It points into the bytes, as `tail` does. */
    struct pfl_str tail;         /**< What a newer writer put after the known fields. */
};

/** A compressed integer of at most `size` bytes. One that is wider counts as an overrun. */
static inline uint64_t otf2_take_compressed(struct cursor *in, unsigned size)
{
    if (likely(cursor_left(in) > 8 && *in->pos <= size && !in->big_endian)) {
        unsigned width = *in->pos; // Load eight bytes and mask, so nothing branches on the width.
        uint64_t value = load64(in->pos + 1, false) & ((UINT64_C(1) << 4 * width << 4 * width) - 1);
        in->pos += 1 + width;
        return value;
    }
    unsigned width = take8(in);
    if (width == OTF2_ALL_ONES)
        return UINT64_MAX >> (64 - 8 * size);
    const uint8_t *bytes = take_bytes(in, width <= size ? width : UINT64_MAX);
    uint64_t value = 0;
    for (unsigned i = 0; bytes && i < width; i++)
        value = value << 8 | bytes[in->big_endian ? i : width - 1 - i];
    return value;
}

/** Decodes a record's body. If its fields do not fit, `body->overrun` is set; the only error is lack of memory. */
MUST_USE pfl_error *otf2_decode(const struct otf2_kind *kind, struct cursor *body, struct otf2_record *out);

/** Appends the whole record, little-endian. */
void otf2_encode(struct pfl_buffer *out, uint8_t id, const struct otf2_record *record);

/** Steps over a record that otf2_encode() made, and returns its id. `kinds` is the catalogue of its file. */
uint8_t otf2_take_encoded(struct cursor *in, const struct otf2_kind *kinds, struct cursor *body);

static inline bool otf2_is_undefined(struct otf2_value value)
{
    bool wide = value.type == OTF2_U64 || value.type == OTF2_LOCATION;
    bool narrow = value.type == OTF2_U32 || otf2_is_reference(value.type);
    return wide ? value.bits == UINT64_MAX : narrow && value.bits == OTF2_UNDEFINED;
}

/** A value of any numeric type. */
double otf2_as_double(struct otf2_value value);
