// Takes the caller's option structs, which may be from an older or a newer header than ours.
#pragma once

#include "output/output.h"

/** Copies as much as both sides know, and zeroes the rest. Fails if the caller has set a field that we do not know. */
MUST_USE pfl_error *pfl_take_options(const void *given, void *out, size_t size, const char *name);

#define TAKE_OPTIONS(given, out) pfl_take_options(given, out, sizeof *(out), #given)

MUST_USE pfl_error *pfl_take_sink(const struct pfl_sink *sink, struct pfl_output *out);
/** The same for a document that may also be a picture, in the formats up to `last`. */
MUST_USE pfl_error *pfl_take_picture_sink(const struct pfl_sink *sink, enum pfl_format last, struct pfl_output *out);
