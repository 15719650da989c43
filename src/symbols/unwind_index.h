// The index in .eh_frame_hdr, which tells where each function of a stripped file begins.
#pragma once

#include "symbols/elf_file.h"

/** A zeroed one is empty. It borrows from its file. */
struct pfl_unwind_index {
    struct pfl_str pairs, entries;
    uint64_t address, entries_address;
    bool big_endian;
};

struct pfl_unwind_index pfl_unwind_index_of(const struct pfl_elf *file);

/** The start of the range that holds an ELF address, and where in `entries` it is described. False if none does. */
bool pfl_unwind_entry_of(const struct pfl_unwind_index *index, uint64_t address, uint64_t *start, uint64_t *offset);

static inline bool pfl_unwind_range_start(const struct pfl_unwind_index *index, uint64_t address, uint64_t *out)
{
    return pfl_unwind_entry_of(index, address, out, &(uint64_t){0});
}
