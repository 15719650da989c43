// Finds the fields of one event in its text, and reads its numbers. The text is padded as import/json_padded.h says.
#pragma once

#include "import/json_padded.h"

enum chrome_field {
    FIELD_PH,
    FIELD_NAME,
    FIELD_CAT,
    FIELD_PID,
    FIELD_TID,
    FIELD_TS,
    FIELD_DUR,
    FIELD_ARGS,
    FIELD_ID,
    FIELD_ID2,
    FIELD_BP,
    FIELD_BIND_ID,
    FIELD_FLOW_IN,
    FIELD_FLOW_OUT,
    // Of `args`:
    FIELD_CORRELATION,
    FIELD_DEVICE,
    FIELD_GROUP,
    FIELD_COLLECTIVE,
    FIELD_OTHER,
    FIELDS_END
};

struct chrome_fields {
    uint32_t present; /**< A bit for each field. The values of the others are not set. */
    struct pfl_str of[FIELDS_END];
};

static inline bool chrome_has(const struct chrome_fields *fields, enum chrome_field field)
{
    return fields->present >> field & 1;
}

/** The value as it is written. It has no address if the event lacks the field. */
static inline struct pfl_str chrome_field(const struct chrome_fields *fields, enum chrome_field field)
{
    return chrome_has(fields, field) ? fields->of[field] : (struct pfl_str){0};
}

static inline struct pfl_str chrome_unquoted(struct pfl_str value)
{
    return pfl_json_is_string(value) ? (struct pfl_str){value.at + 1, value.size - 2} : value;
}

/** Gives the end of the event, or NULL and where its fault lies. */
const char *chrome_find_fields(const char *at, struct chrome_fields *out, const char **fault);

/** Times are kept so far from the ends of 64 bits that their sums and differences fit. */
#define CHROME_LATEST_TIME (INT64_MAX / 3)

/** Reads a decimal number times 10^`shift`, rounded to the nearest integer. It may be in quotes. */
bool chrome_read_number(struct pfl_str value, int shift, int64_t *out);
