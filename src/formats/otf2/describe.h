// Records as the JSON of `events` and `definitions`.
#pragma once

#include "formats/otf2/archive.h"

/** Replaces the contents of `out` with an object of the record's fields. */
struct pfl_str otf2_describe_fields(const struct otf2_archive *archive, const struct otf2_record *record,
                                    struct pfl_buffer *out);
/** The same for an attribute list. */
struct pfl_str otf2_describe_attributes(const struct otf2_archive *archive, const struct otf2_record *list,
                                        struct pfl_buffer *out);

/** Fills `definitions`. */
MUST_USE pfl_error *otf2_list_definitions(struct pfl_scan *scan);
