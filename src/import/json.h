// The JSON reader. It builds no tree and copies nothing: a value is a view of its text, so a number keeps all its
// digits. A value that is absent has no address. Any bare word is a value, such as the NaN that Google Benchmark
// writes.
//
// It keeps no state but the views, so a large file can be read a window at a time, and on several threads. A value that
// the window cuts is never taken for a whole one.
#pragma once

#include "base/buffer.h"

enum { PFL_JSON_DEEPEST = 64 };

/** Whether the text starts with a whole value. `end` is where that ends, or else where its fault lies. */
bool pfl_json_skip(struct pfl_str text, const char **end);

/** The one value that the text holds, without the blanks around it. Absent if there is less, or more. */
struct pfl_str pfl_json_value(struct pfl_str text);

/** Whether the text is one value as RFC 8259 has it, which rules out NaN, 01 and bytes that are not UTF-8. */
bool pfl_json_is_standard(struct pfl_str text);

/** Start with {text that starts with an object or an array}. Anything else has no items. */
struct pfl_json_items {
    struct pfl_str rest;
    struct pfl_str key, value; /**< The key has its quotes, and no address in an array. */
    bool begun, in_object;
    bool closed; /**< The closing bracket has been read, and `rest` is what follows it. */
};

/** False at the end, and at a fault. After a fault inside a value, `value` is all the text that is left. */
bool pfl_json_next(struct pfl_json_items *items);

/** Whether a value is a string with this text. */
bool pfl_json_is(struct pfl_str value, const char *text);

/** The value of an object's first member with this key. */
struct pfl_str pfl_json_get(struct pfl_str object, const char *key);

static inline bool pfl_json_is_string(struct pfl_str value)
{
    return value.size >= 2 && value.at[0] == '"';
}

/** Appends the text of a string. False if the value is none, or has a bad escape, which is appended as it is written.
 */
bool pfl_json_unescape(struct pfl_str value, struct pfl_buffer *out);
