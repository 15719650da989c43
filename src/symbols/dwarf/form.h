// DWARF's forms: how the value of an attribute is stored, and what it means.
#pragma once

#include "base/bytes.h"

/** What the sizes of forms depend on. */
struct pfl_layout {
    uint8_t version, address_size, offset_size;
    bool big_endian;
};

/** One up to PFL_LARGEST_FIXED is that many bytes. */
enum pfl_form_encoding {
    PFL_LARGEST_FIXED = 16,
    PFL_IN_ULEB,
    PFL_IN_SLEB,
    PFL_IN_TEXT,
    PFL_IN_BLOCK,
    PFL_IN_BLOCK1,
    PFL_IN_BLOCK2,
    PFL_IN_BLOCK4,
    PFL_IN_NAMED_FORM,
    PFL_IN_UNKNOWN_FORM
};

enum pfl_form_meaning {
    PFL_OTHER_VALUE,
    PFL_NUMBER,
    PFL_CODE_ADDRESS,
    PFL_ADDRESS_INDEX,
    PFL_RANGES_INDEX,
    PFL_INLINE_STRING,
    PFL_STRING_OFFSET,
    PFL_LINE_STRING_OFFSET,
    PFL_SHARED_STRING_OFFSET,
    PFL_STRING_INDEX,
    PFL_UNIT_REFERENCE,
    PFL_FILE_REFERENCE,
    PFL_SHARED_REFERENCE
};

struct pfl_form {
    uint8_t encoding, meaning;
};

struct pfl_form_value {
    union {
        uint64_t number;
        const char *text; /**< Of a PFL_INLINE_STRING. */
    };
    uint8_t meaning;
};

struct pfl_form pfl_form_of(uint64_t code, struct pfl_layout layout);

static ALWAYS_INLINE uint64_t pfl_take_leb(struct cursor *in, bool is_signed)
{
    if (likely(!is_signed && in->pos < in->end && *in->pos < 0x80))
        return *in->pos++;
    uint64_t value = 0;
    for (uint64_t shift = 0;; shift += 7) {
        uint8_t byte = take8(in);
        value |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        if (!(byte & 0x80))
            return is_signed && (byte & 0x40) && shift + 7 < 64 ? value | UINT64_MAX << (shift + 7) : value;
    }
}

/** A number of `size` bytes. Of a longer one, 64 bits are kept. */
static ALWAYS_INLINE uint64_t pfl_take_sized(struct cursor *in, unsigned size)
{
    if (likely(size - 1 < 8 && cursor_left(in) >= 8 && !in->big_endian)) {
        in->pos += size;
        return load64(in->pos - size, false) & UINT64_MAX >> (64 - 8 * size);
    }
    const uint8_t *at = take_bytes(in, size);
    uint64_t value = 0;
    for (unsigned i = 0; at && i < size; i++)
        value = value << 8 | at[in->big_endian ? i : size - 1 - i];
    return value;
}

/** Reads the length that starts a unit or a line program, and returns the size of its offsets. */
static inline uint8_t pfl_take_length(struct cursor *in, uint64_t *length)
{
    *length = take32(in);
    bool wide = *length == UINT32_MAX;
    *length = wide ? take64(in) : *length;
    return wide ? 8 : 4;
}

/** An unknown form overruns the cursor, since nothing after it can be found. */
static ALWAYS_INLINE struct pfl_form_value pfl_take_value(struct cursor *in, struct pfl_form form,
                                                          struct pfl_layout layout)
{
    if (unlikely(form.encoding == PFL_IN_NAMED_FORM))
        form = pfl_form_of(pfl_take_leb(in, false), layout);
    struct pfl_form_value value = {.meaning = form.meaning};
    if (likely(form.encoding <= PFL_LARGEST_FIXED))
        value.number = pfl_take_sized(in, form.encoding);
    else if (form.encoding == PFL_IN_BLOCK)
        take_bytes(in, pfl_take_leb(in, false));
    else if (form.encoding == PFL_IN_ULEB || form.encoding == PFL_IN_SLEB)
        value.number = pfl_take_leb(in, form.encoding == PFL_IN_SLEB);
    else if (form.encoding == PFL_IN_TEXT)
        value.text = take_string(in).at;
    else if (form.encoding <= PFL_IN_BLOCK4)
        take_bytes(in, pfl_take_sized(in, 1U << (form.encoding - PFL_IN_BLOCK1)));
    else
        take_bytes(in, UINT64_MAX);
    return value;
}
