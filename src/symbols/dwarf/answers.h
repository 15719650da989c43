// What a large file's DWARF has told of addresses, kept by build id in the user's cache. Any thread may use it.
#pragma once

#include "symbols/elf_file.h"
#include "symbols/place.h"

struct pfl_answers;

/** Reads nothing yet. `*out` is NULL without a build id or a cache, or if .debug_info of that size is quickly read. */
MUST_USE pfl_error *pfl_answers_create(const struct pfl_elf *file, const struct pfl_elf *shared, uint64_t info_size,
                                       struct pfl_answers **out);
/** Writes them if any were added, whose strings must still be there. Accepts NULL. */
void pfl_answers_close(struct pfl_answers *answers);

/** These know only the answers of earlier runs. The second fills an empty `out`. */
bool pfl_answers_have(struct pfl_answers *answers, uint64_t address, bool with_lines);
MUST_USE pfl_error *pfl_answers_find(struct pfl_answers *answers, uint64_t address, bool with_lines,
                                     struct pfl_places *out, bool *found);

MUST_USE pfl_error *pfl_answers_add(struct pfl_answers *answers, uint64_t address, bool with_lines,
                                    const struct pfl_places *places);
