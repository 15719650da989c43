// A profile has no magic number. It is known by fields that all have the numbers and types of profile.proto.
#include "formats/pprof/profile.h"

enum { FEWEST_FIELDS = 4 };

/** By the field of a profile: the highest field of its message, and as bits, those of them that may have a length. */
static const struct {
    uint8_t last, with_length;
} shapes[PPROF_FIELDS] = {
    [PPROF_SAMPLE_TYPE] = {3}, [PPROF_SAMPLE] = {3, 1 << 1 | 1 << 2 | 1 << 3},
    [PPROF_MAPPING] = {10},    [PPROF_LOCATION] = {5, 1 << 4},
    [PPROF_FUNCTION] = {5},    [PPROF_PERIOD_TYPE] = {3},
};

static bool fits(struct pfl_wire_field field, bool is_whole)
{
    if (field.number >= PPROF_FIELDS)
        return false;
    if (!shapes[field.number].last)
        return field.type == (field.number == PPROF_STRING ? PFL_WIRE_BYTES : PFL_WIRE_VARINT) ||
               (field.number == PPROF_COMMENT && field.type == PFL_WIRE_BYTES);
    if (field.type != PFL_WIRE_BYTES)
        return false;
    for (struct pfl_wire_field inner; pfl_wire_next(&field.bytes, &inner);)
        if (inner.number > shapes[field.number].last ||
            (inner.type != PFL_WIRE_VARINT &&
             (inner.type != PFL_WIRE_BYTES || !(shapes[field.number].with_length >> inner.number & 1))))
            return false;
    return !field.bytes.fault || (field.bytes.fault == PFL_WIRE_CUT && !is_whole);
}

bool pprof_guess(const char *path, struct pfl_str head)
{
    struct pfl_wire in = pfl_wire_of(head);
    struct pfl_wire_field field;
    size_t fields = 0, types = 0;
    bool has_strings = false;
    for (; pfl_wire_next(&in, &field); fields++) {
        bool is_first_string = field.number == PPROF_STRING && !has_strings;
        if (!fits(field, true) || (is_first_string && field.bytes.pos != field.bytes.end))
            return false;
        has_strings |= is_first_string;
        types += field.number == PPROF_SAMPLE_TYPE;
    }
    if (in.fault == PFL_WIRE_MALFORMED || (field.number && !fits(field, false)) || types > PPROF_MOST_TYPES)
        return false;
    // Text may read as numbers, so some field must be a message or the string table.
    bool has_structure = has_strings || types || memchr(head.at, '\x08', head.size);
    return has_structure && (fields >= FEWEST_FIELDS || (types && field.number == PPROF_SAMPLE));
}
