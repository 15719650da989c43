// A table of abbreviations, which say how each kind of entry is laid out. Each becomes a few steps that read the
// attributes that we use, and pass over the others.
#pragma once

#include "base/vec.h"
#include "symbols/dwarf/form.h"

enum pfl_attribute {
    PFL_AT_NAME,
    PFL_AT_LINKAGE_NAME,
    PFL_AT_ORIGIN,
    PFL_AT_SPECIFICATION,
    PFL_AT_LOW_PC,
    PFL_AT_HIGH_PC,
    PFL_AT_RANGES,
    PFL_AT_CALL_FILE,
    PFL_AT_CALL_LINE,
    PFL_AT_SIBLING,
    // Those of a unit's root:
    PFL_AT_LANGUAGE,
    PFL_AT_LINES,
    PFL_AT_FOLDER,
    PFL_AT_DWO_NAME,
    PFL_AT_DWO_ID,
    PFL_AT_STRINGS_BASE,
    PFL_AT_ADDRESSES_BASE,
    PFL_AT_RANGES_BASE,
    PFL_AT_OTHER
};

struct pfl_attribute_step {
    uint8_t skipped; /**< Bytes before the value. */
    struct pfl_form form;
    uint8_t attribute;
    uint32_t constant; /**< The value of DW_FORM_implicit_const; else 0. */
};

struct pfl_abbreviation {
    uint32_t code;
    uint32_t size;       /**< Of all values, or PFL_NONE if that varies. */
    uint32_t attributes; /**< A bit for each that it has. */
    uint32_t first_step, step_count;
    uint16_t tag;
    bool has_children;
};

/** A zeroed one is empty. */
struct pfl_abbreviations {
    VEC(struct pfl_abbreviation) list; /**< By code. */
    VEC(struct pfl_attribute_step) steps;
};

/** Replaces the contents of `out`. Damage is no error: it ends the table. */
MUST_USE pfl_error *pfl_abbreviations_read(struct cursor in, struct pfl_layout layout, struct pfl_abbreviations *out);
void pfl_abbreviations_free(struct pfl_abbreviations *table);

/** NULL if there is none. Compilers count them from 1. */
static inline const struct pfl_abbreviation *pfl_abbreviation_of(const struct pfl_abbreviations *table, uint64_t code)
{
    if (likely(code - 1 < table->list.count && table->list.at[code - 1].code == code))
        return &table->list.at[code - 1];
    size_t found = FIRST_WITHOUT(i, 0, table->list.count, table->list.at[i].code < code);
    return found < table->list.count && table->list.at[found].code == code ? &table->list.at[found] : NULL;
}

static inline bool pfl_has_attribute(const struct pfl_abbreviation *kind, enum pfl_attribute attribute)
{
    return kind->attributes >> attribute & 1;
}
