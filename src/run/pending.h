// A file that another program writes under a temporary name, and that gets its own once it is whole.
#pragma once

#include "base/buffer.h"

/** A zeroed one may be dropped. */
struct pfl_pending {
    struct pfl_buffer path; /**< Never starts with a dash. Empty once it is kept. */
};

#define SCOPED_PENDING(name) SCOPED(pfl_pending_drop) struct pfl_pending name = {0}

/** Creates an empty, hidden file in `folder`, which is made if need be. Its name ends in `suffix`. */
MUST_USE pfl_error *pfl_pending_create(const char *folder, const char *suffix, struct pfl_pending *out);

/** -1 if it has gone. */
int64_t pfl_pending_size(const struct pfl_pending *pending);

/** Renames it, replacing what is there. */
MUST_USE pfl_error *pfl_pending_keep(struct pfl_pending *pending, const char *path);

/** Removes it unless it was kept. */
void pfl_pending_drop(struct pfl_pending *pending);
