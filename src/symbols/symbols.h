// The modules and kernels of all sources of a trace, each loaded once. Any thread may ask. Knows no recording format.
#pragma once

#include "symbols/breakpad/file.h"
#include "symbols/breakpad/finder.h"
#include "symbols/kallsyms.h"
#include "symbols/module.h"
#include "symbols/proguard.h"

struct pfl_symbols;

/** `options` must outlive it. Fails if they name a file or folder that is of no use. */
MUST_USE pfl_error *pfl_symbols_create(const struct pfl_open_options *options, const struct pfl_job *job,
                                       struct pfl_symbols **out);
void pfl_symbols_destroy(struct pfl_symbols *symbols);

/** May be NULL. */
const char *pfl_symbols_symfs(const struct pfl_symbols *symbols);

/** The mapping file that the user gave, or NULL. */
struct pfl_proguard *pfl_symbols_proguard(struct pfl_symbols *symbols);

/** The module for a recorded path and build id, which may be empty. */
MUST_USE pfl_error *pfl_symbols_module(struct pfl_symbols *symbols, const char *path, struct pfl_str build_id,
                                       struct pfl_module **out);

struct pfl_kernel {
    struct pfl_kallsyms list; /**< Empty if none was found. */
    struct pfl_buffer detail; /**< Where it came from, or why there is none. */
    bool unproven;            /**< It is this machine's, and only the address of its text can show that it is right. */
};

/** The list that the user gave, or else one of a kernel with this build id, which may be empty. */
MUST_USE pfl_error *pfl_symbols_kernel(struct pfl_symbols *symbols, struct pfl_str build_id,
                                       const struct pfl_kernel **out);

/** Whether the user named a store or a server of Breakpad symbols. */
bool pfl_symbols_has_breakpad(const struct pfl_symbols *symbols);

/**
 * Looks in the stores, then the cache, then each server. A module is looked for and loaded once, whatever comes of it,
 * and what is found lives as long as `symbols`. Symbols that cannot be had are no error: the wish tells why.
 */
MUST_USE pfl_error *pfl_symbols_breakpad(struct pfl_symbols *symbols, const struct pfl_job *job,
                                         struct pfl_breakpad_wish *wishes, size_t count);
