// Inlined calls and source lines from DWARF. A unit is read when an address first falls into it. Any thread may ask.
// Damaged DWARF is no error: it only tells less.
#pragma once

#include "symbols/dwarf/line_table.h"
#include "symbols/place.h"

struct pfl_dwarf;

/** Reads nothing yet. `shared` is what `dwz` moved out of the file, or is closed. Both must outlive the reader. */
MUST_USE pfl_error *pfl_dwarf_create(const struct pfl_elf *file, const struct pfl_elf *shared, struct pfl_dwarf **out);
/** Also keeps the answers of a large file in the user's cache. */
void pfl_dwarf_destroy(struct pfl_dwarf *dwarf);

/** Reads what the addresses need on the job's threads. Otherwise the thread that asks for one does. */
MUST_USE pfl_error *pfl_dwarf_prepare(struct pfl_dwarf *dwarf, const struct pfl_job *job, const uint64_t *addresses,
                                      size_t count, bool with_lines);

/** Fills an empty `out` with the functions at an address, if DWARF knows of any code there. */
MUST_USE pfl_error *pfl_dwarf_places(struct pfl_dwarf *dwarf, uint64_t address, bool with_lines,
                                     struct pfl_places *out);

/** The line table of the unit that has an address, or NULL. */
MUST_USE pfl_error *pfl_dwarf_lines(struct pfl_dwarf *dwarf, uint64_t address, const struct pfl_line_table **out);
