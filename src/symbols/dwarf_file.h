// Opens a file's DWARF for libdw, whose own way with compressed sections is slow: it inflates all of them, with zlib.
#pragma once

#include <elfutils/libdw.h>

enum { PFL_LARGE_DWARF_SECTIONS = 6 };

/** A zeroed one may be closed. */
struct pfl_dwarf_file {
    Dwarf *dwarf; /**< NULL if it cannot be read. */
    Elf *elf;
    void *inflated[PFL_LARGE_DWARF_SECTIONS];
    size_t inflated_count;
};

void pfl_dwarf_file_open(const char *path, struct pfl_dwarf_file *out);
void pfl_dwarf_file_close(struct pfl_dwarf_file *file);
