// The units of one file's DWARF. Listing them reads only each one's header and root; the rest is read once it is
// opened.
#pragma once

#include "base/map.h"
#include "symbols/dwarf/abbreviations.h"
#include "symbols/dwarf/sections.h"

/** Where an entry's code is: from `start` to `end`, or else in the ranges of a list. */
struct pfl_code_extent {
    uint64_t start, end;
    struct pfl_str list;
};

struct pfl_unit {
    struct pfl_units *file;
    const uint8_t *start, *root, *end;
    struct pfl_layout layout;
    uint8_t type; /**< A DW_UT_*, for every version. 0 if its root cannot be read. */
    bool is_c;
    uint64_t abbreviations_offset;
    const struct pfl_abbreviations *_Atomic abbreviations; /**< NULL until it is opened. */

    // What its root says:
    uint64_t id;                   /**< What a skeleton and its split unit share. */
    uint64_t lines_offset;         /**< UINT64_MAX if it has no line program. */
    const char *folder, *dwo_name; /**< May be NULL. */
    uint64_t base_address;
    struct pfl_code_extent extent;
    struct pfl_str string_offsets, addresses; /**< What its indices count from. */
    struct pfl_str ranges, range_offsets;     /**< What offsets of range lists count from, and what indices do. */
};

/** Set `sections`, `shared` and `lock`, and zero the rest. It must not move. Once it is listed, any thread may use it.
 */
struct pfl_units {
    struct pfl_sections sections;
    struct pfl_units *shared; /**< What `dwz` moved out of it, or NULL. */
    VEC(struct pfl_unit) list;

    pthread_mutex_t lock;
    VEC(struct pfl_abbreviations *) tables;
    struct pfl_map tables_by_offset;
};

void pfl_units_free(struct pfl_units *units);

/** The sections must be loaded. `job` may be NULL. Damage is no error: it ends the list. */
MUST_USE pfl_error *pfl_units_list(struct pfl_units *units, const struct pfl_job *job);

/** Makes its entries readable. */
MUST_USE pfl_error *pfl_unit_open(struct pfl_unit *unit);

/** The unit in which an offset of .debug_info lies, or NULL. */
struct pfl_unit *pfl_unit_at(const struct pfl_units *units, uint64_t offset);

/** What follows an offset; nothing if that is past the end. */
static inline struct pfl_str pfl_bytes_from(struct pfl_str bytes, uint64_t offset)
{
    return offset < bytes.size ? (struct pfl_str){bytes.at + offset, bytes.size - offset} : (struct pfl_str){"", 0};
}

static inline struct cursor pfl_cursor_from(struct pfl_str bytes, uint64_t offset, bool big_endian)
{
    bytes = pfl_bytes_from(bytes, offset);
    return cursor_over(bytes.at, bytes.size, big_endian);
}

static inline struct pfl_str pfl_units_section(const struct pfl_units *units, enum pfl_section_kind kind)
{
    return units->sections.of[kind].bytes;
}
