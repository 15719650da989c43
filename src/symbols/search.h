// Where binaries and their debug files are looked for. docs/symbols.md gives the same order to users.
#pragma once

#include "symbols/module.h"

struct pfl_wanted {
    const char *symfs; /**< May be NULL. */
    const char *path;
    struct pfl_str build_id; /**< May be empty. */
};

/** Opens `mapped` and sets `detail` to its path, or else sets `state` and `detail` to why not. */
MUST_USE pfl_error *pfl_find_mapped_file(const struct pfl_wanted *wanted, struct pfl_module *module);

/** Opens `debug` and sets `detail` to its path, or else adds to `detail` that there is none. */
MUST_USE pfl_error *pfl_find_debug_file(const struct pfl_wanted *wanted, struct pfl_module *module);
