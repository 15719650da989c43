// The lines of a Breakpad symbol file.
#pragma once

#include "base/common.h"

enum pfl_sym_kind {
    // The kinds that are indexed come first.
    PFL_SYM_FUNC,
    PFL_SYM_PUBLIC,
    PFL_SYM_FILE,
    PFL_SYM_ORIGIN,
    PFL_SYM_INLINE,
    PFL_SYM_LINE,
    PFL_SYM_MODULE,
    PFL_SYM_UNUSED, /**< Blank, INFO or STACK. */
    PFL_SYM_BAD
};

struct pfl_sym_record {
    enum pfl_sym_kind kind;
    uint64_t key; /**< An address, or the id that a FILE or INLINE_ORIGIN defines. */
    uint64_t size;
    uint32_t line;                /**< 0 if unknown. */
    uint32_t file, origin, depth; /**< An id that is not given is PFL_NONE. */
    bool draft;                   /**< An INLINE as first drafted: its file is in its INLINE_ORIGIN. */
    struct pfl_str id;            /**< A MODULE's debug id. */
    struct pfl_str rest;          /**< A name, or the ranges of an INLINE. */
};

/** `line` has no blanks at its ends. */
struct pfl_sym_record pfl_sym_parse(struct pfl_str line);

/** Takes the next address and size of an INLINE. */
bool pfl_sym_take_range(struct pfl_str *ranges, uint64_t *address, uint64_t *size);

/** Takes a decimal id. Producers write -1 for none, which gives PFL_NONE. */
bool pfl_sym_take_id(struct pfl_str *line, uint32_t *out);

/** Whether a word has the form of a debug id: 32 hex digits and an age. */
bool pfl_is_debug_id(struct pfl_str word);
