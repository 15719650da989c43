#include "otf2/catalogue.h"

#define F(type, name) {#name, OTF2_##type, 0, false},
#define LATER(type, name) {#name, OTF2_##type, 0, true},
#define OLD(type, name) {#name, OTF2_##type, 0, false, true},
#define LIST(count, type, name) {#name, OTF2_##type, OTF2_##count, false},

#define AS_FIELDS(id, name, function, ...)                                \
    static const struct otf2_field fields_of_##name[] = {__VA_ARGS__{0}}; \
    _Static_assert(OTF2_FIELD(name, end_) <= OTF2_MOST_FIELDS, "raise OTF2_MOST_FIELDS");
OTF2_EVENTS(AS_FIELDS, AS_FIELDS)
OTF2_DEFINITIONS(AS_FIELDS)

#define AS_KIND(id, name, ...) [id] = {#name, fields_of_##name, OTF2_FIELD(name, end_), false},
#define AS_BARE_KIND(id, name, ...) [id] = {#name, fields_of_##name, 1, true},
const struct otf2_kind otf2_events[256] = {OTF2_EVENTS(AS_KIND, AS_BARE_KIND)};
const struct otf2_kind otf2_definitions[256] = {OTF2_DEFINITIONS(AS_KIND)};

static const struct otf2_field attribute_fields[] = {LIST(U32, KEYED, attributes)};
const struct otf2_kind otf2_attribute_list = {"attribute list", attribute_fields, 1, false};

const char *otf2_reference_noun(enum otf2_type type)
{
#define AS_NOUN(type, noun) noun,
    static const char *const nouns[] = {OTF2_REFERENCES(AS_NOUN)};
    return type == OTF2_METRIC_MEMBER ? "metric member" : nouns[type - OTF2_STRING];
}

const char *otf2_paradigm_name(uint64_t paradigm)
{
    static const char *const names[] = {
        NULL,        "USER",     "COMPILER",  "OPENMP",    "MPI",           "CUDA",   "MEASUREMENT_SYSTEM",
        "PTHREAD",   "HMPP",     "OMPSS",     "HARDWARE",  "GASPI",         "UPC",    "SHMEM",
        "WINTHREAD", "QTTHREAD", "ACETHREAD", "TBBTHREAD", "OPENACC",       "OPENCL", "MTAPI",
        "SAMPLING",  "NONE",     "HIP",       "KOKKOS",    "OPENMP_TARGET",
    };
    return paradigm < COUNT_OF(names) ? names[paradigm] : NULL;
}
