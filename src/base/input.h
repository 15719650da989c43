// Readers see a file as a size and reads at an offset. It is never mapped: a file that shrinks is an error, not SIGBUS.
#pragma once

#include "base/error.h"

/** A file, or a part of one. */
struct pfl_input {
    const char *path; /**< For messages; borrowed. */
    int fd;
    bool owns_fd;
    uint64_t base, size;
};

#define SCOPED_INPUT(name) SCOPED(pfl_input_close) struct pfl_input name = {0}

/** Opens a regular file. Anything else is refused without waiting for it. */
MUST_USE pfl_error *pfl_input_open(const char *path, struct pfl_input *out);
/** Accepts a zeroed or closed input. */
void pfl_input_close(struct pfl_input *input);

/** Fails as truncated unless the file holds the range. `what` names it in the message. */
MUST_USE pfl_error *pfl_input_require(const struct pfl_input *input, uint64_t offset, uint64_t size, const char *what);
/** Reads exactly `size` bytes. Any thread may call it. */
MUST_USE pfl_error *pfl_input_read(const struct pfl_input *input, uint64_t offset, void *out, size_t size,
                                   const char *what);
/** The same into new memory, which the caller frees. */
MUST_USE pfl_error *pfl_input_load(const struct pfl_input *input, uint64_t offset, uint64_t size, const char *what,
                                   uint8_t **out);

/** $TMPDIR, or /tmp. */
const char *pfl_temporary_folder(void);

/** Creates an empty, unlinked file under $TMPDIR that goes by `path`. */
MUST_USE pfl_error *pfl_input_create_temporary(const char *path, struct pfl_input *out);
MUST_USE pfl_error *pfl_input_append(struct pfl_input *temporary, const void *bytes, size_t size);
