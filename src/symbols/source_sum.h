// The checksum that a compiler noted of a source file. Clang mostly notes one in DWARF 5; GCC and Go do not.
#pragma once

#include "symbols/module.h"

/**
 * The MD5 of `file`, named as by pfl_module_places(), when the code at an ELF address was built. `*out` is NULL if none
 * was noted, and otherwise lives as long as the module.
 */
MUST_USE pfl_error *pfl_source_sum(struct pfl_module *module, uint64_t address, const char *file, const uint8_t **out);

bool pfl_source_has_sum(struct pfl_str text, const uint8_t *sum);
