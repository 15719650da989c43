// The C type that the functions of otf2_records.h give to each type of the catalogue.
#pragma once

#include "otf2/writer/writer.h"

typedef uint8_t otf2_c_U8;
typedef uint32_t otf2_c_U32;
typedef uint64_t otf2_c_U64, otf2_c_TICK;
typedef int64_t otf2_c_I64;
typedef const char *otf2_c_TEXT;
typedef struct pfl_otf2_value otf2_c_TYPED, otf2_c_READING, otf2_c_PROPERTY;

#define AS_C_TYPE(type, noun) \
    typedef __typeof__(__builtin_choose_expr(OTF2_##type == OTF2_LOCATION, (uint64_t)0, (uint32_t)0)) otf2_c_##type;
OTF2_REFERENCES(AS_C_TYPE)
#undef AS_C_TYPE

// The fields of a record are expanded before a macro receives them. To use them in several ways, they first become a
// sequence, (ONE, type, name)(MANY, count, type, name)..., and EACH(USE, sequence) then calls USE_ONE and USE_MANY.
#define F(type, name) (ONE, type, name)
#define LATER F
#define OLD(type, name)
#define LIST(count, type, name) (MANY, count, type, name)

#define ENDED(...) ENDED_NOW(__VA_ARGS__)
#define ENDED_NOW(...) __VA_ARGS__##_END
/** USE_A and USE_B take turns, since a macro cannot call itself. The one that is left over becomes USE_A_END. */
#define EACH(use, sequence) ENDED(use##_A sequence)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are the names of parameters.
#define PARAMETER_ONE(type, name) , otf2_c_##type name
#define PARAMETER_MANY(count, type, name) , otf2_c_##count name##_count, const otf2_c_##type *name
// NOLINTEND(bugprone-macro-parentheses)
#define PARAMETER_A(form, ...) PARAMETER_##form(__VA_ARGS__) PARAMETER_B
#define PARAMETER_B(form, ...) PARAMETER_##form(__VA_ARGS__) PARAMETER_A
#define PARAMETER_A_END
#define PARAMETER_B_END
