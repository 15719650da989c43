// Expat, loaded on first use. Linked statically, it would make our packages need a newer glibc.
#pragma once

#include <expat.h>

#include "base/error.h"

// clang-format off
#define CUBE_EXPAT_FUNCTIONS(X)                                                                              \
    X(ParserCreate) X(ParserFree) X(SetUserData) X(SetElementHandler) X(SetCharacterDataHandler) X(Parse)    \
    X(SetStartDoctypeDeclHandler) X(StopParser) X(GetErrorCode) X(GetCurrentLineNumber) X(ErrorString) \
    X(GetBuffer) X(ParseBuffer)
// clang-format on

struct cube_expat {
#define AS_POINTER(name) __typeof__(XML_##name) *(name);
    CUBE_EXPAT_FUNCTIONS(AS_POINTER)
#undef AS_POINTER
};

/** `path` is the file that needs it, for the error. */
MUST_USE pfl_error *cube_load_expat(const char *path, struct cube_expat *out);
