// Names are raw bytes inside the library. These functions make them fit for each way out.
#pragma once

#include "base/buffer.h"

bool pfl_is_utf8(struct pfl_str text);

/** Appends valid UTF-8: a stray byte becomes `\xE9`. */
void pfl_put_utf8(struct pfl_buffer *out, struct pfl_str text);

/** The same, and escapes what a terminal would obey: control characters and changes of direction. */
void pfl_put_printable(struct pfl_buffer *out, struct pfl_str text);

/** Appends a quoted JSON string of the text as pfl_put_utf8() gives it. */
void pfl_put_json_string(struct pfl_buffer *out, struct pfl_str text);

void pfl_put_hex(struct pfl_buffer *out, struct pfl_str bytes);

/** The terminal columns that printable text fills. */
size_t pfl_text_width(struct pfl_str text);

/** The longest start of printable text that fits `width` columns. */
struct pfl_str pfl_text_head(struct pfl_str text, size_t width);

/** A demangled name less its parameters and return type, as perf shows it. Any other name comes back whole. */
struct pfl_str pfl_bare_name(struct pfl_str name);

/** How many edits turn one short word into the other, ignoring case; large for long words. */
unsigned pfl_edit_distance(const char *a, const char *b);

/** Finds what a mistyped word meant: start with {word}, offer each candidate, then read `best`. */
struct pfl_guess {
    const char *word, *best;
    unsigned distance;
};

void pfl_guess_offer(struct pfl_guess *guess, const char *candidate);
