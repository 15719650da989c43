#include "otf2/record.h"

enum { LONGEST_SHORT_RECORD = 254 };

// The bytes that a value has in memory, and whether a file compresses them. Unknown types are 64 compressed bits.
static inline unsigned size_of(unsigned type, bool *compressed)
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

static inline uint64_t take_plain(struct cursor *in, unsigned type)
{
    bool compressed;
    unsigned size = size_of(type, &compressed);
    uint64_t bits = compressed  ? otf2_take_compressed(in, size)
                    : size == 1 ? take8(in)
                    : size == 2 ? take16(in)
                    : size == 4 ? take32(in)
                                : take64(in);
    if (type >= OTF2_I8 && type <= OTF2_I32)
        bits = (uint64_t)((int64_t)(bits << (64 - 8 * size)) >> (64 - 8 * size));
    return bits;
}

static inline struct otf2_value take_value(struct cursor *in, enum otf2_type layout)
{
    struct otf2_value value = {.type = layout};
    if (layout >= OTF2_TYPED) {
        if (layout >= OTF2_PROPERTY)
            value.key = (uint32_t)take_plain(in, layout == OTF2_KEYED ? OTF2_U32 : OTF2_U8);
        value.type = take8(in);
    }
    value.bits = layout == OTF2_READING ? otf2_take_compressed(in, 8) : take_plain(in, value.type);
    return value;
}

static pfl_error *take_list(struct cursor *in, const struct otf2_field *field, struct otf2_record *out)
{
    uint64_t count = take_plain(in, field->count_type);
    if (count > cursor_left(in)) { // Every item has a byte at least.
        in->overrun = true;
        return NULL;
    }
    TRY(VEC_RESERVE(&out->list, count));
    for (size_t i = 0; i < count; i++)
        out->list.at[i] = take_value(in, field->type);
    out->list.count = count;
    return NULL;
}

pfl_error *otf2_decode(const struct otf2_kind *kind, struct cursor *body, struct otf2_record *out)
{
    out->kind = kind;
    out->present = kind->field_count;
    out->list.count = 0;
    for (unsigned i = 0; i < kind->field_count; i++) {
        const struct otf2_field *field = &kind->fields[i];
        if (unlikely(field->later && !cursor_left(body))) {
            out->present = MIN(out->present, i);
            out->values[i] = (struct otf2_value){otf2_is_reference(field->type) ? OTF2_UNDEFINED : 0, 0, field->type};
        } else if (field->count_type) {
            TRY(take_list(body, field, out));
            out->values[i] = (struct otf2_value){out->list.count, 0, field->count_type};
        } else if (field->type == OTF2_TEXT) {
            out->text = take_string(body);
            out->values[i] = (struct otf2_value){0, 0, OTF2_TEXT};
        } else {
            out->values[i] = take_value(body, field->type);
        }
    }
    out->tail = (struct pfl_str){(const char *)body->pos, cursor_left(body)};
    return NULL;
}

static void put_plain(struct pfl_buffer *out, unsigned type, uint64_t bits)
{
    bool compressed;
    unsigned size = size_of(type, &compressed);
    if (compressed) {
        uint64_t ones = UINT64_MAX >> (64 - 8 * size);
        bool undefined = (bits & ones) == ones && type != OTF2_I32 && type != OTF2_I64;
        bits &= ones;
        size = undefined || !bits ? 0 : 8 - (unsigned)__builtin_clzll(bits) / 8;
        pfl_putc(out, (char)(undefined ? OTF2_ALL_ONES : size));
    }
    pfl_put(out, &bits, size);
}

static void put_value(struct pfl_buffer *out, enum otf2_type layout, struct otf2_value value)
{
    if (layout >= OTF2_PROPERTY)
        put_plain(out, layout == OTF2_KEYED ? OTF2_U32 : OTF2_U8, value.key);
    if (layout >= OTF2_TYPED)
        pfl_putc(out, (char)value.type);
    put_plain(out, layout == OTF2_READING ? OTF2_U64 : value.type, value.bits);
}

static void put_fields(struct pfl_buffer *out, const struct otf2_record *record)
{
    for (unsigned i = 0; i < record->present; i++) {
        const struct otf2_field *field = &record->kind->fields[i];
        if (field->count_type) {
            put_plain(out, field->count_type, record->list.count);
            for (size_t item = 0; item < record->list.count; item++)
                put_value(out, field->type, record->list.at[item]);
        } else if (field->type == OTF2_TEXT) {
            pfl_put_str(out, record->text);
            pfl_putc(out, '\0');
        } else {
            put_value(out, field->type, record->values[i]);
        }
    }
    pfl_put_str(out, record->tail);
}

void otf2_encode(struct pfl_buffer *out, uint8_t id, const struct otf2_record *record)
{
    pfl_putc(out, (char)id);
    if (!record->kind->bare)
        pfl_putc(out, (char)OTF2_ALL_ONES);
    size_t start = out->size;
    put_fields(out, record);
    size_t size = out->size - start;
    if (record->kind->bare || out->failed)
        return;
    if (size <= LONGEST_SHORT_RECORD) {
        out->at[start - 1] = (char)size;
    } else if (pfl_buffer_reserve(out, sizeof(uint64_t))) {
        memmove(out->at + start + sizeof(uint64_t), out->at + start, size);
        store_le64(out->at + start, size);
        out->size += sizeof(uint64_t);
    }
}

double otf2_as_double(struct otf2_value value)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } as = {value.bits};
    if (value.type == OTF2_FLOAT || value.type == OTF2_DOUBLE)
        return value.type == OTF2_FLOAT ? as.narrow : as.wide;
    return value.type >= OTF2_I8 && value.type <= OTF2_I64 ? (double)(int64_t)value.bits : (double)value.bits;
}
