// Gives a recording its name, and loses neither it nor the one that had that name.
#pragma once

#include "run/pending.h"

/** Fails if saving as `path` would replace something other than a recording or an empty file. */
MUST_USE pfl_error *record_check_replaceable(const char *path);

/** Whether the recorder got to the end of the file, where it fills in the header. */
bool record_is_finished(const struct pfl_pending *file);

/** Why `size` more bytes do not fit in the file at `path`: ENOSPC, EDQUOT, EFBIG, or 0 if they do. */
int record_lack_of_room(const char *path, size_t size);

/** The error for one of those three. `path` may be NULL. */
FAILURE record_no_room(const char *path, int number);

/** Renames the file to `path`, and what was there to PATH.old. If that fails, it is set aside as below. */
MUST_USE pfl_error *record_save(struct pfl_pending *file, const char *path);

/** Keeps the file of a failed run as PATH.failed or PATH.N.failed, unless it is empty. Adds that name to `failure`. */
FAILURE record_set_aside(struct pfl_pending *file, const char *path, pfl_error *failure);
