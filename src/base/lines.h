// Text files line by line, however they were saved: with a byte-order mark, as UTF-16, or with CRLF or CR.
#pragma once

#include "base/buffer.h"

enum { PFL_LARGEST_TEXT = 1 << 30 };

/** A zeroed one is empty. */
struct pfl_lines {
    struct pfl_buffer text;
    size_t next, number; /**< `number` is that of the line last taken, from 1. */
};

static inline void pfl_lines_free(struct pfl_lines *lines)
{
    pfl_buffer_free(&lines->text);
}

/** Reads a whole file, also one of /proc that does not know its size. Only with `any_kind` may it be a pipe, or "-" for
 * stdin. */
MUST_USE pfl_error *pfl_read_file(const char *path, bool any_kind, struct pfl_buffer *out);
MUST_USE pfl_error *pfl_lines_read(const char *path, bool any_kind, struct pfl_lines *out);

/** The next line that is not blank, without blanks at its ends. False at the end. */
bool pfl_lines_next(struct pfl_lines *lines, struct pfl_str *out);

/** Takes the word that starts a line, and the blanks after it. */
struct pfl_str pfl_take_word(struct pfl_str *line);

/** Hex digits of either case, with or without 0x. False if there is anything else, or too many. */
bool pfl_parse_hex(struct pfl_str word, uint64_t *out);
