// Reads an input from its start, through the gzip or zstd wrapper that it may have.
#pragma once

#include "base/buffer.h"
#include "base/input.h"
#include "base/job.h"

/** Whether these first bytes open a gzip or zstd stream. */
bool pfl_is_wrapped(struct pfl_str head);

/** Refuses output that has grown out of all proportion to the `packed` bytes that gave it. */
MUST_USE pfl_error *pfl_check_expansion(const char *path, uint64_t packed, uint64_t unpacked);

/** Appends to the very end of a temporary file. Long runs of zeros, as sparse files have, become holes. */
MUST_USE pfl_error *pfl_append_unpacked(struct pfl_input *temporary, struct pfl_str bytes);

struct pfl_decoder;

/** `input` must outlive the decoder. */
MUST_USE pfl_error *pfl_decoder_create(const struct pfl_input *input, const struct pfl_job *job,
                                       struct pfl_decoder **out);
void pfl_decoder_destroy(struct pfl_decoder **decoder);

/** For an input that was itself unpacked, from a file of this size: expansion counts through all layers. */
void pfl_decoder_set_origin(struct pfl_decoder *decoder, uint64_t outermost_size);

#define SCOPED_DECODER(name) SCOPED(pfl_decoder_destroy) struct pfl_decoder *(name) = NULL

/** Gives the next bytes, valid until the next call, or none at the end. All bytes before a fault come before it. */
MUST_USE pfl_error *pfl_decoder_next(struct pfl_decoder *decoder, struct pfl_str *out);

/** In place of that: gives only the first bytes, which is quicker. `most` is 256 KiB or less. */
MUST_USE pfl_error *pfl_decoder_peek(struct pfl_decoder *decoder, size_t most, struct pfl_str *out);

/** Appends all that is left to a temporary file. After a failure the file keeps what was readable. */
MUST_USE pfl_error *pfl_decoder_drain(struct pfl_decoder *decoder, struct pfl_input *temporary);

/** Reads all that an input holds into an empty buffer. Fails if that is more than `most_gib` GiB. */
MUST_USE pfl_error *pfl_load_unwrapped(const struct pfl_input *input, const struct pfl_job *job, unsigned most_gib,
                                       struct pfl_buffer *out);
