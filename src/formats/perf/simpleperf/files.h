// The symbol tables that simpleperf writes into a recording, so that it can be read away from the device.
#pragma once

#include "base/bytes.h"
#include "base/dict.h"
#include "base/vec.h"

enum simpleperf_file_type { FILE_KERNEL, FILE_KERNEL_MODULE, FILE_ELF, FILE_DEX, FILE_SYMBOL_MAP };

struct simpleperf_symbol {
    uint64_t start, size;
    const char *name;
};

/** A table usually has only the symbols that a sample hit. */
struct simpleperf_file {
    pfl_name path;
    uint32_t type;
    uint32_t binary;
    uint64_t code_address; /**< Where its code starts. */
    uint64_t code_offset;  /**< The same in the file, or in a module's memory. UINT64_MAX in older recordings. */
    bool has_trampolines;
    VEC(struct simpleperf_symbol) symbols;
};

/** A zeroed one is empty. */
struct simpleperf_files {
    VEC(struct simpleperf_file) list;
    struct simpleperf_file kallsyms; /**< The kernel's whole list, which older recordings have in place of a table. */
    struct pfl_map by_path;
    struct pfl_arena names;
};

void simpleperf_files_free(struct simpleperf_files *files);

/** Takes the feature `file`, or with `protobuf` its successor. If it does not fit, `in->overrun` is set. */
MUST_USE pfl_error *simpleperf_take_files(struct simpleperf_files *files, struct pfl_dict *paths, bool protobuf,
                                          struct cursor *in);
MUST_USE pfl_error *simpleperf_take_kallsyms(struct simpleperf_files *files, struct pfl_str text);

/** Either may be NULL. */
const struct simpleperf_symbol *simpleperf_symbol_at(const struct simpleperf_file *file, uint64_t address);

static inline bool simpleperf_is_trampoline(const struct simpleperf_symbol *symbol)
{
    return symbol && pfl_str_ends(pfl_cstr(symbol->name), "jni_trampoline");
}
