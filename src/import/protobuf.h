// Reads the wire format of protocol buffers. A fault sticks, so a caller takes all fields and then checks once.
#pragma once

#include "base/error.h"

enum pfl_wire_type { PFL_WIRE_VARINT, PFL_WIRE_FIXED64, PFL_WIRE_BYTES, PFL_WIRE_FIXED32 = 5 };
enum pfl_wire_fault { PFL_WIRE_SOUND, PFL_WIRE_CUT, PFL_WIRE_MALFORMED };

/** What is left of a message, or of packed numbers. After a fault, `pos` is where the bad field or number starts. */
struct pfl_wire {
    const uint8_t *pos, *end;
    enum pfl_wire_fault fault;
};

struct pfl_wire_field {
    uint32_t number;
    enum pfl_wire_type type;
    uint64_t value;        /**< Of a varint; else 0. */
    struct pfl_wire bytes; /**< All that follows the key and any length. So a lone varint reads as a packed list. */
};

static inline struct pfl_wire pfl_wire_of(struct pfl_str bytes)
{
    return (struct pfl_wire){(const uint8_t *)bytes.at, (const uint8_t *)bytes.at + bytes.size};
}

static inline struct pfl_str pfl_wire_str(struct pfl_wire in)
{
    return (struct pfl_str){(const char *)in.pos, (size_t)(in.end - in.pos)};
}

/** False at the end, or at a fault. */
static ALWAYS_INLINE bool pfl_wire_number(struct pfl_wire *in, uint64_t *out)
{
    const uint8_t *pos = in->pos;
    if (likely(pos < in->end && *pos < 128)) {
        *out = *in->pos++;
        return true;
    }
    uint64_t value = 0;
    unsigned shift = 0;
    for (; pos < in->end && shift < 64; shift += 7) {
        value |= (uint64_t)(*pos & 127) << shift;
        if (*pos++ < 128) {
            in->pos = pos;
            *out = value;
            return true;
        }
    }
    if (shift)
        in->fault = shift < 64 ? PFL_WIRE_CUT : PFL_WIRE_MALFORMED;
    return false;
}

/** False at the end, or at a fault. If only its contents are cut, `out` has the field's number and what is there. */
static ALWAYS_INLINE bool pfl_wire_next(struct pfl_wire *in, struct pfl_wire_field *out)
{
    struct pfl_wire rest = *in;
    uint64_t key = 0, size = 0;
    *out = (struct pfl_wire_field){0};
    if (!pfl_wire_number(&rest, &key)) {
        in->fault = rest.fault;
        return false;
    }
    unsigned type = key & 7;
    const uint8_t *start = rest.pos;
    if (key >> 32 || key < 8 || (type > PFL_WIRE_BYTES && type != PFL_WIRE_FIXED32)) {
        in->fault = PFL_WIRE_MALFORMED;
        return false;
    }
    if (type == PFL_WIRE_FIXED64 || type == PFL_WIRE_FIXED32) {
        size = type == PFL_WIRE_FIXED64 ? 8 : 4;
    } else if (!pfl_wire_number(&rest, type == PFL_WIRE_BYTES ? &size : &out->value)) {
        in->fault = rest.fault ? rest.fault : PFL_WIRE_CUT;
        return false;
    }
    bool is_whole = size <= (size_t)(rest.end - rest.pos);
    out->number = (uint32_t)(key >> 3);
    out->type = type;
    out->bytes = (struct pfl_wire){type == PFL_WIRE_VARINT ? start : rest.pos, is_whole ? rest.pos + size : rest.end};
    if (is_whole)
        in->pos = out->bytes.end;
    else
        in->fault = PFL_WIRE_CUT;
    return is_whole;
}
