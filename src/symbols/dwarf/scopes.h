// The functions of one unit, and the calls that were inlined into them.
#pragma once

#include "symbols/dwarf/line_table.h"
#include "symbols/place.h"
#include "symbols/ranges.h"

struct pfl_scope;

/** A zeroed one is empty. Once it is read, any thread may use it. */
struct pfl_scopes {
    struct pfl_unit *unit;
    VEC(struct pfl_scope) list;
    struct pfl_ranges ranges;
    VEC(uint64_t) copies;            /**< Where functions that are also inlined have their own code. */
    struct pfl_map copies_by_origin; /**< By where the abstract entry lies. */
    bool is_damaged;                 /**< Not all of its entries could be read. */
};

/** Damage is no error: it ends the unit. */
MUST_USE pfl_error *pfl_scopes_read(struct pfl_unit *unit, struct pfl_scopes *out);
void pfl_scopes_free(struct pfl_scopes *scopes);

/** Appends the functions at an address of the unit: at least one. Without `lines`, they get no files and lines. */
MUST_USE pfl_error *pfl_scopes_places(const struct pfl_scopes *scopes, const struct pfl_line_table *lines,
                                      uint64_t address, struct pfl_places *out);
