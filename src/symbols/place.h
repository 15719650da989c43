// What is known of the code at one address.
#pragma once

#include "base/vec.h"

/** One function at an address. Strings live as long as their module. */
struct pfl_place {
    const char *function; /**< As stored; NULL if unknown. */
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
