// The files and rows of one DWARF line program. The rows of dropped functions, which linkers leave at address 0, are
// left out.
#pragma once

#include "base/arena.h"
#include "symbols/address_sort.h"
#include "symbols/dwarf/units.h"

enum { PFL_MD5_SIZE = 16 };

struct pfl_line_row {
    uint64_t address;
    uint32_t file, line; /**< `file` is PFL_NONE where a sequence ends. */
};

struct pfl_line_file {
    const char *path;   /**< Joined with its folder, and with the unit's. May be NULL. */
    const uint8_t *sum; /**< Its MD5, or NULL. */
};

/** A zeroed one is empty. */
struct pfl_line_table {
    VEC(struct pfl_line_row) rows;
    struct pfl_address_guide guide;
    VEC(struct pfl_line_file) files;
    struct pfl_arena paths;
};

/** Replaces the contents of `out`. Damage is no error: it ends the table. */
MUST_USE pfl_error *pfl_line_table_read(const struct pfl_unit *unit, struct pfl_line_table *out);
void pfl_line_table_free(struct pfl_line_table *table);

/** The row in force at an address, or NULL. */
const struct pfl_line_row *pfl_line_table_find(const struct pfl_line_table *table, uint64_t address);

/** NULL if there is none of that number. */
static inline const char *pfl_line_table_file(const struct pfl_line_table *table, uint64_t number)
{
    return number < table->files.count ? table->files.at[number].path : NULL;
}
