// Text files line by line, in any encoding that encoding.h takes. A line ends with LF, CRLF or CR.
#pragma once

#include "base/buffer.h"
#include "base/input.h"
#include "base/job.h"

enum { PFL_LONGEST_BLOCK_LINE = 4 << 20, PFL_BLOCK_PADDING = 16 };

/** A zeroed one is empty. */
struct pfl_lines {
    struct pfl_buffer text;
    size_t next, number; /**< `number` is that of the line last taken, from 1. */
    size_t reported;
};

static inline void pfl_lines_free(struct pfl_lines *lines)
{
    pfl_buffer_free(&lines->text);
}

/**
 * Reads a whole file of at most `most` bytes: also one of /proc that does not know its size, a pipe, or "-" for stdin.
 * `job` may be NULL.
 */
MUST_USE pfl_error *pfl_read_file(const char *path, size_t most, const struct pfl_job *job, struct pfl_buffer *out);
MUST_USE pfl_error *pfl_lines_read(const char *path, const struct pfl_job *job, struct pfl_lines *out);
/** The same for a file that is open. */
MUST_USE pfl_error *pfl_lines_load(const struct pfl_input *input, struct pfl_lines *out);
/** The same for the first bytes of a file, whose last line may be cut. False if they are no text. */
bool pfl_lines_of_head(struct pfl_str head, struct pfl_lines *out);

/** The next line that is not blank, without blanks at its ends. False at the end. */
bool pfl_lines_next(struct pfl_lines *lines, struct pfl_str *out);

/** Now and then advances the meter by the lines taken since, and so fails if its job is cancelled. */
MUST_USE pfl_error *pfl_lines_report(struct pfl_lines *lines, struct pfl_meter *meter);

/**
 * Reads a file that is too large to hold, some lines at a time. Start with {input, offset of a line}, once
 * pfl_decode_input() has made the input UTF-8.
 */
struct pfl_line_blocks {
    const struct pfl_input *input;
    uint64_t next, start; /**< `start` is the offset of the block last taken. */
    size_t step;          /**< Grows, so that one line costs a small read and many cost few. */
    struct pfl_buffer bytes;
};

static inline void pfl_line_blocks_free(struct pfl_line_blocks *blocks)
{
    pfl_buffer_free(&blocks->bytes);
}

/**
 * The next lines, each with its LF or CRLF, or none at the end. PFL_BLOCK_PADDING zeros follow them.
 * A line of more than PFL_LONGEST_BLOCK_LINE bytes is given as "?".
 */
MUST_USE pfl_error *pfl_line_blocks_next(struct pfl_line_blocks *blocks, struct pfl_str *out);

/** Turns each CR that no LF follows into an LF, in place. */
void pfl_end_lines_with_lf(char *text, size_t size);

/** Takes the line that starts a text, and its LF or CRLF. Gives it without blanks at its ends. */
struct pfl_str pfl_take_line(struct pfl_str *text);

/** Takes the word that starts a line, and the blanks after it. */
struct pfl_str pfl_take_word(struct pfl_str *line);

/** Hex digits of either case, with or without 0x. False if there is anything else, or too many. */
bool pfl_parse_hex(struct pfl_str word, uint64_t *out);
