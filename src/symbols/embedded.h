// ELF images that are not files of their own. Each function leaves `out` closed if there is none.
#pragma once

#include "symbols/elf_file.h"

/** MiniDebugInfo: the symbols that a stripped file keeps, packed with xz, in .gnu_debugdata. */
MUST_USE pfl_error *pfl_open_mini_debug_info(const struct pfl_elf *file, struct pfl_elf *out);

/** The vdso of this very process. */
void pfl_open_own_vdso(struct pfl_elf *out);
