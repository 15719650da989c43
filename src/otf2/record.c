#include "otf2/record.h"

#include "otf2/put.h"

static inline uint64_t take_plain(struct cursor *in, unsigned type)
{
    bool compressed;
    unsigned size = otf2_size_of(type, &compressed);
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

static uint8_t *put_fields(uint8_t *pos, const struct otf2_record *record)
{
    for (unsigned i = 0; i < record->present; i++) {
        const struct otf2_field *field = &record->kind->fields[i];
        if (field->type == OTF2_TEXT) {
            pos = record->text.size ? mempcpy(pos, record->text.at, record->text.size) : pos;
            *pos++ = 0;
            continue;
        }
        if (field->count_type)
            pos = otf2_put(pos, field->count_type, record->list.count);
        const struct otf2_value *values = field->count_type ? record->list.at : &record->values[i];
        for (size_t item = 0, count = field->count_type ? record->list.count : 1; item < count; item++)
            pos = otf2_put_value(pos, field->type, values[item].key, values[item].type, values[item].bits);
    }
    return record->tail.size ? mempcpy(pos, record->tail.at, record->tail.size) : pos;
}

void otf2_encode(struct pfl_buffer *out, uint8_t id, const struct otf2_record *record)
{
    size_t longest =
        (record->present + record->list.count) * otf2_longest(OTF2_KEYED) + record->text.size + record->tail.size;
    if (!pfl_buffer_reserve(out, otf2_head_size(false, SIZE_MAX) + longest))
        return;
    size_t short_head = otf2_head_size(record->kind->bare, 0);
    uint8_t *start = (uint8_t *)out->at + out->size;
    size_t size = (size_t)(put_fields(start + short_head, record) - start) - short_head;
    size_t head = otf2_head_size(record->kind->bare, size);
    if (head != short_head)
        memmove(start + head, start + short_head, size);
    otf2_put_head(start, head, id, start + head + size);
    out->size += head + size;
}

uint8_t otf2_take_encoded(struct cursor *in, const struct otf2_kind *kinds, struct cursor *body)
{
    uint8_t id = take8(in);
    *body = *in;
    uint64_t size = take8(in);
    if (kinds[id].bare) {
        size = size == OTF2_ALL_ONES ? 0 : size;
    } else {
        size = size == OTF2_ALL_ONES ? take64(in) : size;
        body->pos = in->pos;
    }
    take_bytes(in, size);
    body->end = in->pos;
    return id;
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
