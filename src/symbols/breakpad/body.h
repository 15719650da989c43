// What follows a FUNC record: its source lines and its inlined calls.
#pragma once

#include "base/lines.h"
#include "symbols/breakpad/index.h"
#include "symbols/ranges.h"

struct pfl_sym_position {
    uint32_t file, line;
};

/** One range of an INLINE record. */
struct pfl_sym_call {
    uint64_t start, size;
    uint64_t offset; /**< Of the record. */
    struct pfl_sym_position site;
    uint32_t depth, origin;
    bool draft;
};

/** A zeroed one is empty. */
struct pfl_sym_body {
    struct pfl_ranges lines; /**< Their values are indices of `positions`. */
    VEC(struct pfl_sym_position) positions;
    VEC(struct pfl_sym_call) calls; /**< By depth, then by start. */
};

void pfl_sym_body_free(struct pfl_sym_body *body);

/** Reads up to the next function. Adds to `bad` the lines that indexing did not count. */
MUST_USE pfl_error *pfl_sym_body_read(const struct pfl_input *input, const struct pfl_sym_entry *function,
                                      struct pfl_sym_bad_lines *bad, struct pfl_sym_body *out);

struct pfl_sym_position pfl_sym_body_position(const struct pfl_sym_body *body, uint64_t address);

/** The next call further in that covers the address, or NULL. `*cursor` starts at 0. */
const struct pfl_sym_call *pfl_sym_body_next_call(const struct pfl_sym_body *body, uint64_t address, size_t *cursor);
