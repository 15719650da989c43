// Where the functions, public symbols, files and inlined names of a symbol file are.
#pragma once

#include "base/vec.h"
#include "symbols/breakpad/record.h"
#include "symbols/breakpad/text.h"

enum { PFL_SYM_LISTS = PFL_SYM_ORIGIN + 1, PFL_SYM_SIZE_BITS = 64 - PFL_SYM_OFFSET_BITS };

struct pfl_sym_entry {
    uint64_t key;
    uint64_t offset : PFL_SYM_OFFSET_BITS, size : PFL_SYM_SIZE_BITS;
};

struct pfl_sym_bad_lines {
    uint64_t count, first_offset;
};

/** A zeroed one is empty. */
struct pfl_sym_index {
    VEC(struct pfl_sym_entry) lists[PFL_SYM_LISTS]; /**< By kind. Each is in order of key, then of offset. */
    uint64_t largest_function;
    struct pfl_sym_bad_lines bad;
};

void pfl_sym_index_free(struct pfl_sym_index *index);

/** Reads the whole text. */
MUST_USE pfl_error *pfl_sym_index_build(const struct pfl_sym_text *text, const struct pfl_job *job,
                                        struct pfl_sym_index *out);

/** The same, unless the cache has the index of this very file. That of a large file is put there. */
MUST_USE pfl_error *pfl_sym_index_load(const struct pfl_sym_text *text, const struct pfl_job *job,
                                       struct pfl_sym_index *out);

/** Whether indexing parses this line of a block, and so has counted it if it is bad. */
bool pfl_sym_index_checks(const char *line);

void pfl_sym_count_bad_line(struct pfl_sym_bad_lines *bad, uint64_t offset);

/** Each gives NULL if there is none, and of equals the first in the file. */
const struct pfl_sym_entry *pfl_sym_index_definition(const struct pfl_sym_index *index, enum pfl_sym_kind kind,
                                                     uint32_t id);
const struct pfl_sym_entry *pfl_sym_index_symbol(const struct pfl_sym_index *index, uint64_t address,
                                                 enum pfl_sym_kind *kind);
