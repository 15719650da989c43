// Takes the numbers, names and metadata of a file from JSON values.
#pragma once

#include "formats/results/parsed_file.h"
#include "import/json.h"

static inline double pfl_json_number(struct pfl_str object, const char *key)
{
    return pfl_parsed_number(pfl_json_get(object, key));
}

/** A count or a round; 0 if it is none. */
uint32_t pfl_json_count(struct pfl_str value);

/**
 * The text of a string, a number or a boolean, which lasts while the file is parsed. Anything else has none.
 * A failed allocation shows in the `failed` of the file's text.
 */
struct pfl_str pfl_json_text(struct pfl_parsed_file *file, struct pfl_str value);

static inline struct pfl_str pfl_json_get_text(struct pfl_parsed_file *file, struct pfl_str object, const char *key)
{
    return pfl_json_text(file, pfl_json_get(object, key));
}

/** Adds an object's plain members to `metadata`. */
MUST_USE pfl_error *pfl_json_note_all(struct pfl_parsed_file *file, struct pfl_str object);

/** Reports a value that should have been a number as skipped. */
MUST_USE pfl_error *pfl_json_bad_value(struct pfl_parsed_file *file, struct pfl_str benchmark, struct pfl_str value);
