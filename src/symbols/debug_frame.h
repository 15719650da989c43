// Opens a file's .debug_frame for libdw, which would otherwise inflate all of its debug sections.
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

/** A zeroed one may be closed. */
struct pfl_debug_frame {
    Dwarf_CFI *cfi; /**< NULL if it cannot be read. */
    Dwarf *dwarf;
    Elf *elf;
    bool opened;
};

/** Opens the file at the first call. */
Dwarf_CFI *pfl_debug_frame_of(const char *path, struct pfl_debug_frame *frame);
void pfl_debug_frame_close(struct pfl_debug_frame *frame);
