// Inlined calls and source lines from DWARF, through libdw. A unit is parsed when an address first falls into it.
// Not for several threads at once.
#pragma once

#include <elfutils/libdw.h>

#include "base/buffer.h"
#include "base/vec.h"

/** One function at an address. Strings live as long as their module. */
struct pfl_place {
    const char *function; /**< As stored; NULL if unknown. */
    const char *folder;   /**< What a relative `file` is under, or NULL. */
    const char *file;     /**< NULL if unknown. */
    uint64_t own_copy;    /**< For an inlined function whose name is not mangled: where it is not inlined, or 0. */
    uint32_t line;        /**< 0 if unknown. */
    const char *unit;     /**< What tells it from its namesakes: a static function's file, or a lambda's owner. */
};

/** Outermost first. A zeroed one is ready; free `list.at` when done. */
struct pfl_places {
    VEC(struct pfl_place) list;
    const char *trouble; /**< Why there is DWARF for the address that could not be read, or NULL. */
};

/** Replaces the contents of `out` with the place's file. Has no address if that is unknown. */
struct pfl_str pfl_place_file(const struct pfl_place *place, struct pfl_buffer *out);

extern const char pfl_unreadable_dwarf[];

struct pfl_dwarf_index;

/** `dwarf` must outlive the index. Damaged DWARF is no error: it only tells less. */
MUST_USE pfl_error *pfl_dwarf_index_create(Dwarf *dwarf, struct pfl_dwarf_index **out);
void pfl_dwarf_index_destroy(struct pfl_dwarf_index *index);

/** Appends the functions at an address, if DWARF knows of any code there. */
MUST_USE pfl_error *pfl_dwarf_places(struct pfl_dwarf_index *index, uint64_t address, bool with_lines,
                                     struct pfl_places *out);
