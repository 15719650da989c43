// Cuts JSON into views of its values, so that a file of a million numbers needs no tree.
// It takes the bare NaN and Infinity that Google Benchmark and Python write. A value that is absent has no address.
#pragma once

#include "formats/results/sheet.h"

enum { PFL_JSON_DEEPEST = 64 };

/** Whether the text is one whole value. */
bool pfl_json_is_whole(struct pfl_str text);

/** Whether the text starts with a whole value. `end` is where that ends, or else where its fault lies. */
bool pfl_json_skip(struct pfl_str text, const char **end);

/** Start with {an object or an array}. Anything else has no items. */
struct pfl_json_items {
    struct pfl_str rest;
    struct pfl_str key, value; /**< The key has its quotes, and no address in an array. */
    bool begun, in_object;
};

/** False at the end, and at a fault. */
bool pfl_json_next(struct pfl_json_items *items);

/** Whether a value is a string that is written just so. */
bool pfl_json_is(struct pfl_str value, const char *text);

struct pfl_str pfl_json_get(struct pfl_str object, const char *key);

static inline double pfl_json_number(struct pfl_str object, const char *key)
{
    return pfl_sheet_number(pfl_json_get(object, key));
}

/** A count or a round; 0 if it is none. */
uint32_t pfl_json_count(struct pfl_str value);

/**
 * The text of a string, a number or a boolean, which lasts while the sheet is parsed. Anything else has none.
 * A failed allocation shows in the `failed` of the sheet's text.
 */
struct pfl_str pfl_json_text(struct pfl_sheet *sheet, struct pfl_str value);

static inline struct pfl_str pfl_json_get_text(struct pfl_sheet *sheet, struct pfl_str object, const char *key)
{
    return pfl_json_text(sheet, pfl_json_get(object, key));
}

/** Adds an object's plain members to `metadata`. */
MUST_USE pfl_error *pfl_json_note_all(struct pfl_sheet *sheet, struct pfl_str object);

/** Reports a value that should have been a number as skipped. */
MUST_USE pfl_error *pfl_json_bad_value(struct pfl_sheet *sheet, struct pfl_str benchmark, struct pfl_str value);
