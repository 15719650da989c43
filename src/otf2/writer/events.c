// A function for each event, made from the catalogue. All sizes but those of lists are known as it is compiled, so an
// event is one check for room and a few stores.
#include "otf2/writer/parameters.h"

#undef pfl_otf2_enter
#undef pfl_otf2_leave

#define SIZE_ONE(type, name) size += otf2_longest(OTF2_##type);
#define SIZE_MANY(count, type, name) size += otf2_longest(OTF2_##count) + name##_count * otf2_longest(OTF2_##type);
#define SIZE_A(form, ...) SIZE_##form(__VA_ARGS__) SIZE_B
#define SIZE_B(form, ...) SIZE_##form(__VA_ARGS__) SIZE_A
#define SIZE_A_END
#define SIZE_B_END

#define PUT_ITEM_STRING(id) otf2_put(pos, OTF2_STRING, id)
#define PUT_ITEM_READING(value) otf2_put_value(pos, OTF2_READING, 0, (value).type, (value).bits)

#define PUT_ONE(type, name) pos = otf2_put(pos, OTF2_##type, (uint64_t)(name));
#define PUT_MANY(count, type, name)                  \
    pos = otf2_put(pos, OTF2_##count, name##_count); \
    for (size_t i = 0; i < name##_count; i++)        \
        pos = PUT_ITEM_##type((name)[i]);
#define PUT_A(form, ...) PUT_##form(__VA_ARGS__) PUT_B
#define PUT_B(form, ...) PUT_##form(__VA_ARGS__) PUT_A
#define PUT_A_END
#define PUT_B_END

#define NAME_ONE(type, name) , name
#define NAME_MANY(count, type, name) , name##_count, name
#define NAME_A(form, ...) NAME_##form(__VA_ARGS__) NAME_B
#define NAME_B(form, ...) NAME_##form(__VA_ARGS__) NAME_A
#define NAME_A_END
#define NAME_B_END

#define STORE(id, bare, fields, place)                         \
    uint8_t *start = place;                                    \
    uint8_t *pos = start + otf2_head_size(bare, size);         \
    EACH(PUT, fields)                                          \
    otf2_put_head(start, otf2_head_size(bare, size), id, pos); \
    writer->at.pos = pos;                                      \
    return PFL_OTF2_OK;

// Attributes, full chunks and errors go to a second function, so that the first calls nothing and saves no registers.
#define AS_FUNCTIONS(id, function, bare, fields)                                                                \
    __attribute__((noinline)) static pfl_otf2_status careful_##function(PFL_OTF2_EVENT EACH(PARAMETER, fields)) \
    {                                                                                                           \
        size_t size = 0;                                                                                        \
        EACH(SIZE, fields)                                                                                      \
        CHECK(otf2_begin_event(writer, attributes, time, otf2_head_size(bare, size) + size));                   \
        STORE(id, bare, fields, writer->at.pos)                                                                 \
    }                                                                                                           \
    pfl_otf2_status pfl_otf2_##function(PFL_OTF2_EVENT EACH(PARAMETER, fields))                                 \
    {                                                                                                           \
        size_t size = 0;                                                                                        \
        EACH(SIZE, fields)                                                                                      \
        if (unlikely(attributes || !writer || time < writer->at.time ||                                         \
                     !otf2_event_fits(writer, otf2_head_size(bare, size) + size)))                              \
            return careful_##function(writer, attributes, time EACH(NAME, fields));                             \
        STORE(id, bare, fields, otf2_stamp_event(&writer->at, time))                                            \
    }

#define WITH_LENGTH(id, name, function, fields) AS_FUNCTIONS(id, function, false, fields)
#define WITHOUT_LENGTH(id, name, function, fields) AS_FUNCTIONS(id, function, true, fields)
OTF2_EVENTS(WITH_LENGTH, WITHOUT_LENGTH)
