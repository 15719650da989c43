// One entry of a unit, and what its attributes stand for. Whatever is damaged counts as absent.
#pragma once

#include "symbols/dwarf/units.h"
#include "symbols/ranges.h"

struct pfl_entry {
    struct pfl_unit *unit;
    const struct pfl_abbreviation *kind;
    const uint8_t *start, *end;                     /**< Its first child, if it has any, is at `end`. */
    struct pfl_form_value values[PFL_AT_OTHER + 1]; /**< Only those that its kind has are set. */
};

/** Reads the values that follow an entry's code. */
static ALWAYS_INLINE void pfl_take_values(struct cursor *in, struct pfl_layout layout,
                                          const struct pfl_abbreviations *table, struct pfl_entry *entry)
{
    for (size_t i = entry->kind->first_step, end = i + entry->kind->step_count; i < end; i++) {
        struct pfl_attribute_step step = table->steps.at[i];
        take_bytes(in, step.skipped);
        struct pfl_form_value value = pfl_take_value(in, step.form, layout);
        value.number |= step.constant;
        entry->values[step.attribute] = value;
    }
}

/** False where a list of children ends, and for damage. `at` lies in the unit, or at its end. */
bool pfl_entry_read_by(struct pfl_unit *unit, const struct pfl_abbreviations *table, const uint8_t *at,
                       struct pfl_entry *out);

/** The same in a unit that is open. */
static inline bool pfl_entry_read(struct pfl_unit *unit, const uint8_t *at, struct pfl_entry *out)
{
    return pfl_entry_read_by(unit, unit->abbreviations, at, out);
}

static inline uint64_t pfl_entry_number(const struct pfl_entry *entry, enum pfl_attribute attribute, uint64_t otherwise)
{
    return pfl_has_attribute(entry->kind, attribute) && entry->values[attribute].meaning == PFL_NUMBER
               ? entry->values[attribute].number
               : otherwise;
}

/** Each gives NULL if there is none. */
const char *pfl_value_string(const struct pfl_unit *unit, struct pfl_form_value value);
const char *pfl_entry_string(const struct pfl_entry *entry, enum pfl_attribute attribute);
/** Where the entry that an attribute refers to starts. `*unit` gets its unit, which need not be open. */
const uint8_t *pfl_entry_target(const struct pfl_entry *entry, enum pfl_attribute attribute, struct pfl_unit **unit);

/** Replaces an entry with that to which its attribute refers, if it can. */
MUST_USE pfl_error *pfl_entry_follow(struct pfl_entry *entry, enum pfl_attribute attribute, bool *followed);

/** Where the entry ends with all of its children. The end of the unit if they are damaged. */
const uint8_t *pfl_entry_skip(const struct pfl_entry *entry);

/** Leaves `out` alone if there is none. */
bool pfl_entry_address(const struct pfl_entry *entry, enum pfl_attribute attribute, uint64_t *out);

struct pfl_code_extent pfl_entry_extent(const struct pfl_entry *entry);

/** Adds the ranges of an extent of the unit, each with `value`. */
MUST_USE pfl_error *pfl_add_extent(const struct pfl_unit *unit, struct pfl_code_extent extent, size_t value,
                                   struct pfl_ranges *out);
