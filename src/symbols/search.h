// Where binaries and their debug files are looked for. docs/symbols.md gives the same order to users.
#pragma once

#include "symbols/module.h"

/** Opens `mapped` and sets `detail` to its path, or else sets `state` and `detail` to why not. */
MUST_USE pfl_error *pfl_find_mapped_file(const struct pfl_wanted *wanted, struct pfl_module *module);

/** Opens `debug`. If the mapped file is `stripped`, sets `detail` to its path, or else adds that there is none. */
MUST_USE pfl_error *pfl_find_debug_file(const struct pfl_wanted *wanted, bool stripped, struct pfl_module *module);

/** Opens `shared` if the DWARF of `file` needs one, and sets `dwarf_trouble` if that is missing. */
MUST_USE pfl_error *pfl_find_shared_dwarf(const struct pfl_wanted *wanted, const struct pfl_elf *file,
                                          struct pfl_module *module);

/** Appends a path in perf's build-id cache and a NUL; nothing if there is no id or no home. */
void pfl_put_perf_cache_path(struct pfl_buffer *paths, struct pfl_str build_id, const char *suffix);
