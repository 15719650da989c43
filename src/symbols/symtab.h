// Names for ranges of addresses. Add them all, finish, then look up from any thread.
#pragma once

#include "base/arena.h"
#include "base/vec.h"
#include "symbols/elf_file.h"
#include "symbols/ranges.h"

struct pfl_symbol {
    uint64_t start, end; /**< Without a size, `end` is as far as it may reach. */
    const char *name;    /**< As stored; borrowed from an ELF file, or from `made_names`. */
    const char *unit;    /**< For a static function of C or C++, its source file; else NULL. */
    uint8_t binding;
    bool sized;
    bool has_namesake; /**< It is static, and a function of another file has its name. */
    bool obsolete;     /**< A version that only programs linked long ago use, such as glibc's cfree. */
};

/** A zeroed one is empty. */
struct pfl_symtab {
    VEC(struct pfl_symbol) symbols;
    struct pfl_ranges ranges;
    struct pfl_arena made_names;
};

void pfl_symtab_free(struct pfl_symtab *table);

/** Adds the code symbols of a file's SHT_SYMTAB or SHT_DYNSYM, if it has one. The file must outlive the table. */
MUST_USE pfl_error *pfl_symtab_add_elf(struct pfl_symtab *table, const struct pfl_elf *file, uint32_t section_type);

/** Adds `NAME@plt` for each stub. Call it on a finished table, and finish again. */
MUST_USE pfl_error *pfl_symtab_add_plt(struct pfl_symtab *table, const struct pfl_elf *file);

/** Sorts, keeps the most public of each set of aliases, and gives ends to symbols without a size. */
MUST_USE pfl_error *pfl_symtab_finish(struct pfl_symtab *table);

/** Sets `has_namesake` in a finished table. Each such symbol gets a copy of its name, to be told by its address. */
MUST_USE pfl_error *pfl_symtab_find_namesakes(struct pfl_symtab *table);

/** The innermost symbol that covers the address, or NULL. */
const struct pfl_symbol *pfl_symtab_find(const struct pfl_symtab *table, uint64_t address);
