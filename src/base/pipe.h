// Reads what may keep its reader waiting, in a way that a cancel can end.
#pragma once

#include "base/input.h"
#include "base/job.h"

/** Opens a file of any kind, or "-" for stdin, without waiting for a writer. Only a regular file has a size. */
MUST_USE pfl_error *pfl_pipe_open(const char *path, struct pfl_input *out);

/** Fills `block` as far as the pipe goes. */
MUST_USE pfl_error *pfl_pipe_read(int fd, struct pfl_meter *meter, char *block, size_t room, size_t *size);

/** Appends all that is left to a temporary file. */
MUST_USE pfl_error *pfl_pipe_drain(int fd, struct pfl_meter *meter, struct pfl_input *temporary);
