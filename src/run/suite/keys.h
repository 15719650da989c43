// Reads a mapping into a struct by a table of its keys, and names the line of each mistake.
#pragma once

#include "run/suite/suite.h"

/** A value, and where it stands. */
struct pfl_suite_field {
    struct pfl_suite *suite;
    const char *key;
    const struct pfl_yaml *node;
};

typedef pfl_error *pfl_field_reader(struct pfl_suite_field field, void *out);

/** A table ends with a key that has no name. */
struct pfl_key {
    const char *name;
    pfl_field_reader *read;
    size_t offset;
    const struct pfl_key *more; /**< In the last key: a table that goes on, for the member at `offset`. */
};

#define FIELD_MISTAKE(field, ...) pfl_yaml_mistake((field).suite->path, (field).node->line, __VA_ARGS__)

/** Leaves alone what the mapping does not mention. */
MUST_USE pfl_error *suite_read_keys(struct pfl_suite_field field, const struct pfl_key *keys, void *out);

/** A list, or one item that stands for a list of it, into a PFL_ARRAY. Null is an empty list. */
MUST_USE pfl_error *suite_read_array(struct pfl_suite_field field, pfl_field_reader *read, size_t item_size, void *out);

// Into a `const char *`:
pfl_field_reader suite_read_text;
// Into a `const struct pfl_yaml *`, which null resets:
pfl_field_reader suite_read_any, suite_read_scalar, suite_read_words, suite_read_command, suite_read_mapping,
    suite_read_texts_by_name;
// Into an unsigned, an int64_t of nanoseconds, a double and a bool:
pfl_field_reader suite_read_count, suite_read_positive, suite_read_duration, suite_read_percent, suite_read_flag;
