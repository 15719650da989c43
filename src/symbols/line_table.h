// The rows of one DWARF line program.
//
// libdw merges the sequences of a program, so those of dropped functions, which linkers leave at address 0, get mixed
// into the rows of live code. This reader leaves them out. The names of files still come from libdw.
#pragma once

#include <elfutils/libdw.h>

#include "base/bytes.h"
#include "base/vec.h"

struct pfl_line_row {
    uint64_t address;
    uint32_t file, line; /**< `file` is PFL_NONE where a sequence ends. */
    uint32_t turn;
};

/** A zeroed one is empty. Free `rows.at` when done. */
struct pfl_line_table {
    VEC(struct pfl_line_row) rows;
};

/** All line programs. It has no `pos` if there are none. */
struct cursor pfl_line_section(Dwarf *dwarf);

/** The MD5 of the file of that number, or NULL. `in` starts at the program's header. libdw passes over these. */
const uint8_t *pfl_line_table_sum(struct cursor in, uint64_t file);

/** `in` starts at the program's header. Damage is no error: it ends the table. */
MUST_USE pfl_error *pfl_line_table_read(struct cursor in, struct pfl_line_table *out);

/** The row in force at an address, or NULL. */
const struct pfl_line_row *pfl_line_table_find(const struct pfl_line_table *table, uint64_t address);
