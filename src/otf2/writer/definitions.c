// A function for each definition, made from the catalogue.
#include "otf2/writer/parameters.h"

static struct pfl_otf2_argument from_number(uint64_t number)
{
    return (struct pfl_otf2_argument){.value.bits = number};
}

static struct pfl_otf2_argument from_value(struct pfl_otf2_value value)
{
    return (struct pfl_otf2_argument){.value = value};
}

static struct pfl_otf2_argument from_text(const char *text)
{
    return (struct pfl_otf2_argument){.at = text};
}

static pfl_otf2_status define(pfl_otf2_writer *writer, unsigned id, size_t count,
                              const struct pfl_otf2_argument *arguments)
{
    CHECK(otf2_writer_status(writer));
    return writer->file == PFL_OTF2_EVENTS ? PFL_OTF2_INVALID : pfl_otf2_write(writer, id, NULL, 0, count, arguments);
}

#define ARGUMENT_ONE(type, name) \
    _Generic(name, struct pfl_otf2_value : from_value, const char * : from_text, default : from_number)(name),
#define ARGUMENT_MANY(count, type, name) {.value.bits = name##_count, .at = (name)},
#define ARGUMENT_A(form, ...) ARGUMENT_##form(__VA_ARGS__) ARGUMENT_B
#define ARGUMENT_B(form, ...) ARGUMENT_##form(__VA_ARGS__) ARGUMENT_A
#define ARGUMENT_A_END
#define ARGUMENT_B_END

// Three definitions gained fields at their end that libotf2's functions have in the middle. The catalogue's functions
// for them stay in this file.
static pfl_otf2_status pfl_otf2_define_stored_attribute(pfl_otf2_writer *, uint32_t, uint32_t, uint8_t, uint32_t);
static pfl_otf2_status pfl_otf2_define_stored_region(pfl_otf2_writer *, uint32_t, uint32_t, uint32_t, uint32_t,
                                                     uint32_t, uint32_t, uint32_t, uint8_t, uint8_t, uint32_t);
static pfl_otf2_status pfl_otf2_define_stored_group(pfl_otf2_writer *, uint32_t, uint32_t, uint32_t, const uint64_t *,
                                                    uint8_t, uint8_t, uint32_t);

#define AS_FUNCTION(number, name, function, fields)                                             \
    pfl_otf2_status pfl_otf2_define_##function(pfl_otf2_writer *writer EACH(PARAMETER, fields)) \
    {                                                                                           \
        const struct pfl_otf2_argument arguments[] = {EACH(ARGUMENT, fields)};                  \
        return define(writer, number, COUNT_OF(arguments), arguments);                          \
    }
OTF2_DEFINITIONS(AS_FUNCTION)

pfl_otf2_status pfl_otf2_define_attribute(pfl_otf2_writer *writer, uint32_t id, uint32_t name, uint32_t description,
                                          uint8_t type)
{
    return pfl_otf2_define_stored_attribute(writer, id, name, type, description);
}

pfl_otf2_status pfl_otf2_define_region(pfl_otf2_writer *writer, uint32_t id, uint32_t name, uint32_t canonical_name,
                                       uint32_t description, uint8_t role, uint8_t paradigm, uint32_t flags,
                                       uint32_t file, uint32_t first_line, uint32_t last_line)
{
    return pfl_otf2_define_stored_region(writer, id, name, description, file, first_line, last_line, canonical_name,
                                         role, paradigm, flags);
}

pfl_otf2_status pfl_otf2_define_group(pfl_otf2_writer *writer, uint32_t id, uint32_t name, uint8_t type,
                                      uint8_t paradigm, uint32_t flags, uint32_t members_count, const uint64_t *members)
{
    return pfl_otf2_define_stored_group(writer, id, name, members_count, members, type, paradigm, flags);
}
