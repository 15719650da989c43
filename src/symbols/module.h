// One program or library: its names, its inlined calls and lines, and its rules for unwinding.
#pragma once

#include <pthread.h>

#include "base/job.h"
#include "base/map.h"
#include "symbols/debug_frame.h"
#include "symbols/go_table.h"
#include "symbols/place.h"
#include "symbols/rules.h"
#include "symbols/symtab.h"
#include "symbols/unwind.h"
#include "symbols/unwind_index.h"

enum pfl_module_state {
    PFL_MODULE_MISSING,
    PFL_MODULE_UNREADABLE,
    PFL_MODULE_MISMATCH,
    PFL_MODULE_STRIPPED,
    PFL_MODULE_FULL
};

/** What a recording says of a file. */
struct pfl_wanted {
    const char *symfs; /**< May be NULL. */
    const char *path;
    struct pfl_str build_id; /**< May be empty. */
};

/** A zeroed one may be unloaded. Once it is loaded, any thread may use it. */
struct pfl_module {
    enum pfl_module_state state;
    struct pfl_buffer detail; /**< The file that gave the names, or what was looked for and where. */
    struct pfl_elf mapped, debug, mini;
    struct pfl_elf shared;           /**< What `dwz` moved out of the DWARF. */
    struct pfl_buffer dwarf_trouble; /**< Why its DWARF must not be used; empty if it may. */
    bool at_recorded_path, has_dwarf, is_loader, is_vdso;
    VEC(GElf_Phdr) segments;
    struct pfl_symtab symtab;
    struct pfl_go_table go;
    struct pfl_unwind_index unwind_index;
    struct pfl_dwarf *dwarf; /**< NULL if it has none that may be used. */

    // These are read when first needed. libdw is not for several threads, so they have a lock.
    pthread_mutex_t cfi_lock;
    bool cfi_opened;
    Dwarf_CFI *cfi;
    struct pfl_debug_frame debug_frame;
    struct pfl_map rule_index; /**< By address. */
    struct pfl_rule_set rules;
};

/** A file that is missing or of no use is not an error: the module says so, and has no names. */
MUST_USE pfl_error *pfl_module_load(const struct pfl_wanted *wanted, struct pfl_module *module);
/** The same for a file that the user named, which must be an ELF file. `symfs` may be NULL. */
MUST_USE pfl_error *pfl_module_load_file(const char *path, const char *symfs, struct pfl_module *module);
void pfl_module_unload(struct pfl_module *module);

const char *pfl_module_state_name(enum pfl_module_state state);

/** The ELF address of an offset in the file. False if no segment holds it. */
bool pfl_module_address(const struct pfl_module *module, uint64_t offset, uint64_t *out);

/**
 * Replaces `out` with the functions at an ELF address: at least one, which may have no name. The outermost is named
 * by its symbol. Without `inlined` it is the only one, and its line is that of the call that was inlined there.
 */
MUST_USE pfl_error *pfl_module_places(struct pfl_module *module, uint64_t address, bool inlined, bool with_lines,
                                      struct pfl_places *out);

/** Reads the DWARF that these ELF addresses need, on the job's threads, so that pfl_module_places() is quick. */
MUST_USE pfl_error *pfl_module_prepare(struct pfl_module *module, const struct pfl_job *job, const uint64_t *addresses,
                                       size_t count, bool with_lines);

/** The rule at an offset in the file, or NULL. It lives as long as the module and `own`, which is this thread's. */
MUST_USE pfl_error *pfl_module_rule(struct pfl_module *module, const struct pfl_machine *machine, uint64_t offset,
                                    struct pfl_rule_set *own, const struct pfl_rule **out);
