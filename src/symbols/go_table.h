// Go's own table of functions, .gopclntab, which stripping leaves in place. The layouts of Go 1.16 and later are read.
#pragma once

#include "symbols/symtab.h"

/** A zeroed one is empty. It borrows from its file. */
struct pfl_go_table {
    struct pfl_str names, values, functions;
    uint64_t text; /**< What the functions' addresses count from. */
    size_t count;
    unsigned word, quantum;
    bool big_endian;
};

/** Empty if the file has none, or it is damaged. */
struct pfl_go_table pfl_go_table_of(const struct pfl_elf *file);

MUST_USE pfl_error *pfl_symtab_add_go(struct pfl_symtab *symtab, const struct pfl_go_table *table);

struct pfl_go_frame {
    bool is_root; /**< A goroutine's or a thread's stack begins with it. */
    int32_t size; /**< How far the function has moved the stack pointer; -1 if unknown. */
};

struct pfl_go_frame pfl_go_frame_at(const struct pfl_go_table *table, uint64_t address);
