#include "export/recognize.h"

#include <math.h>
#include <strings.h>

#include "base/bytes.h"

// A zip whose first member is JSON, or that has none.
static bool is_profile_archive(struct pfl_str head)
{
    enum { NAME_SIZE_AT = 26, NAME_AT = 30 };
    if (!pfl_str_starts(head, "PK\3\4") || head.size < NAME_AT)
        return pfl_str_starts(head, "PK\5\6");
    size_t size = load16((const uint8_t *)head.at + NAME_SIZE_AT, false);
    return size <= head.size - NAME_AT && pfl_str_ends((struct pfl_str){head.at + NAME_AT, size}, ".json");
}

// Samples as float32 are each 0 or of a plausible size. The words of a recording, with their zero bytes, are not.
static bool is_sample_array(struct pfl_str head)
{
    bool plausible = head.size % sizeof(float) == 0;
    for (size_t i = 0; plausible && i < head.size; i += sizeof(float)) {
        float value;
        memcpy(&value, head.at + i, sizeof value);
        plausible = value == 0 || (fabsf(value) > 1e-9F && fabsf(value) < 1e20F);
    }
    return plausible;
}

static bool take_varint(struct pfl_str *text, uint64_t *out)
{
    *out = 0;
    for (unsigned shift = 0; text->size && shift < 64; shift += 7) {
        uint8_t byte = (uint8_t)*text->at++;
        text->size--;
        *out |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

// A bit for each field of a protobuf message of numbers and byte strings. 0 if it is none, or has a field past 15.
static unsigned protobuf_fields(struct pfl_str head, bool whole)
{
    enum { NUMBER = 0, BYTES = 2, LAST_FIELD = 15 };
    unsigned fields = 0;
    while (head.size) {
        unsigned tag = (uint8_t)*head.at++, field = tag >> 3, type = tag & 7;
        head.size--;
        if (!field || field > LAST_FIELD || (type != NUMBER && type != BYTES))
            return 0;
        fields |= 1U << field;
        uint64_t value;
        if (!take_varint(&head, &value) || (type == BYTES && value > head.size))
            return whole ? 0 : fields;
        if (type == BYTES)
            head = (struct pfl_str){head.at + value, head.size - value};
    }
    return fields;
}

bool pfl_is_binary_export(const char *format, struct pfl_str head, bool whole)
{
    enum { ONLY_PACKETS = 1 << 1 }; // A Perfetto trace repeats field 1. A pprof profile has a few of those at most.
    if (strcasecmp(format, "perfetto") == 0)
        return protobuf_fields(head, whole) == ONLY_PACKETS;
    if (strcasecmp(format, "pprof") == 0)
        return protobuf_fields(head, whole) > ONLY_PACKETS;
    if (strcasecmp(format, "firefox") == 0)
        return is_profile_archive(head);
    return strcasecmp(format, "ft2csv") == 0 && is_sample_array(head);
}
