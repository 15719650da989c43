// Reads the usual rows of .eh_frame without libdw, and so without a lock. Anything else is left to libdw.
#pragma once

#include "symbols/unwind.h"
#include "symbols/unwind_index.h"

/** The CFA is an offset from a register, and each saved register lies at an offset from the CFA. */
struct pfl_plain_row {
    int64_t cfa_offset;
    uint64_t cfa_register, return_register;
    uint64_t saved; /**< A bit for each register that has an offset. */
    int32_t offsets[PFL_MOST_REGISTERS];
};

/** False unless an entry covers the ELF address, and all its instructions up to there are such. */
bool pfl_read_plain_row(const struct pfl_unwind_index *index, const struct pfl_machine *machine, uint64_t address,
                        struct pfl_plain_row *out);
