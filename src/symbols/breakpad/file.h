// One indexed Breakpad symbol file. A function's body is parsed when an address first falls into it.
#pragma once

#include "symbols/breakpad/text.h"
#include "symbols/place.h"

/** Any thread may use it. */
struct pfl_breakpad;

/** Takes the text, after a failure too. */
MUST_USE pfl_error *pfl_breakpad_load(struct pfl_sym_text *text, const struct pfl_job *job, struct pfl_breakpad **out);
void pfl_breakpad_destroy(struct pfl_breakpad *file);

/**
 * As pfl_module_places(), always with lines, for an address that counts from the module's first segment. Names are
 * already demangled. `symbol_start` may be NULL; it gets the address of the outermost function, or 0 if there is none.
 */
MUST_USE pfl_error *pfl_breakpad_places(struct pfl_breakpad *file, uint64_t address, bool inlined,
                                        struct pfl_places *out, uint64_t *symbol_start);

/** Of any FUNC or PUBLIC; 0 if there is none. */
uint64_t pfl_breakpad_lowest_address(const struct pfl_breakpad *file);

/** How many were met so far. Indexing meets all but those of a body that hold nothing but digits and blanks. */
size_t pfl_breakpad_bad_lines(const struct pfl_breakpad *file, size_t *first_line_number);
