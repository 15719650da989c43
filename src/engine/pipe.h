// Saves what comes through a pipe, since readers must be able to seek.
#pragma once

#include "base/job.h"
#include "base/store.h"

/** Reads `fd` to its end into the store, under `path`. It stops after the first bytes if they are of no recording. */
MUST_USE pfl_error *pfl_save_pipe(struct pfl_store *store, const struct pfl_job *job, int fd, const char *path);
