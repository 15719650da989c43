// The kernel's list of symbols, as /proc/kallsyms prints it.
#pragma once

#include "base/job.h"
#include "symbols/symtab.h"

/** A zeroed one is empty. */
struct pfl_kallsyms {
    struct pfl_symtab symtab;
    uint64_t text, stext; /**< The addresses of `_text` and `_stext`, or 0. */
    size_t bad_lines, first_bad_line;
};

/** Fails if the file cannot be read, or has no symbol with an address. */
MUST_USE pfl_error *pfl_kallsyms_read(const char *path, const struct pfl_job *job, struct pfl_kallsyms *out);

/** The name of the module that a symbol of the list is in; "" for the kernel itself. */
static inline const char *pfl_kallsyms_module(const struct pfl_symbol *symbol)
{
    return symbol->name + strlen(symbol->name) + 1;
}

/** Whether the running kernel has this build id. */
bool pfl_is_running_kernel(struct pfl_str build_id);
