// Finds the file that a recording names, and tells what is at an offset in it. Knows no recording format.
#pragma once

#include <pthread.h>

#include "symbols/symtab.h"

enum pfl_module_state {
    PFL_MODULE_MISSING,
    PFL_MODULE_UNREADABLE,
    PFL_MODULE_MISMATCH,
    PFL_MODULE_STRIPPED,
    PFL_MODULE_FULL
};

/** Nothing in it changes once it has been handed out. */
struct pfl_module {
    enum pfl_module_state state;
    struct pfl_buffer detail; /**< The file that gave the names, or what was looked for and where. */
    struct pfl_elf mapped, debug;
    bool at_recorded_path;
    VEC(GElf_Phdr) segments;
    struct pfl_symtab symtab;

    pthread_mutex_t loading;
    bool loaded;
};

/** The modules of all sources of a trace, each loaded once. */
struct pfl_symbols;

/** `symfs` may be NULL. */
MUST_USE pfl_error *pfl_symbols_create(const char *symfs, struct pfl_symbols **out);
void pfl_symbols_destroy(struct pfl_symbols *symbols);

/**
 * The module for a recorded path and build id (which may be empty). Any thread may ask.
 * A file that is missing or of no use is not an error: the module says so, and has no names.
 */
MUST_USE pfl_error *pfl_symbols_module(struct pfl_symbols *symbols, const char *path, struct pfl_str build_id,
                                       const struct pfl_module **out);

const char *pfl_module_state_name(enum pfl_module_state state);

/** The ELF address of an offset in the file. False if no segment holds it. */
bool pfl_module_address(const struct pfl_module *module, uint64_t offset, uint64_t *out);
