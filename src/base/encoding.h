// The one place where the bytes of a text input become UTF-8. A byte-order mark says that they are UTF-16, and is
// dropped. All other text is taken as it is, so a stray byte in a name passes through. Line ends are left to lines.h.
#pragma once

#include "base/buffer.h"
#include "base/input.h"
#include "base/job.h"

/** Whether these first bytes of a file are text: they have the mark of UTF-16, or no NUL. */
bool pfl_is_text(struct pfl_str head);

/** Decodes a whole text in memory. `path` is for messages. */
MUST_USE pfl_error *pfl_decode_text(const char *path, struct pfl_buffer *text);

/**
 * Decodes a file of any size, for pfl_line_blocks or for reads on several threads. UTF-8 stays where it is. For UTF-16,
 * `input` is closed and replaced by a temporary file. To keep an input as it is, pass a copy without `owns_fd`.
 */
MUST_USE pfl_error *pfl_decode_input(struct pfl_input *input, const struct pfl_job *job);

/** Decodes a text that comes in blocks, of which the first holds the whole mark. Start with {path}. */
struct pfl_text_decoder {
    const char *path;
    bool begun;
    void *converter;        /**< An iconv_t, or NULL unless the text is UTF-16. */
    struct pfl_buffer held; /**< The start of a character that the last block cut. */
};

void pfl_text_decoder_free(struct pfl_text_decoder *decoder);

/** Appends the text of the next block. Half a surrogate pair becomes U+FFFD. */
MUST_USE pfl_error *pfl_text_decoder_put(struct pfl_text_decoder *decoder, struct pfl_str block,
                                         struct pfl_buffer *out);
