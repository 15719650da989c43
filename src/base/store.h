// Opens files by path, whether they are on disk or were unpacked from an archive or a pipe.
//
// Unpacked files lie end to end in one temporary file, so any number of them cost one descriptor. A member goes by
// "ARCHIVE/NAME", which cannot be a path on disk. Names are only ever keys: nothing is created under them.
#pragma once

#include "base/dict.h"
#include "base/input.h"
#include "base/vec.h"

struct pfl_extent {
    uint64_t offset, size;
};

struct pfl_store {
    struct pfl_input spool;
    struct pfl_dict paths;
    VEC(struct pfl_extent) files; /**< By the code of the path. */
};

void pfl_store_init(struct pfl_store *store);
void pfl_store_free(struct pfl_store *store);

/** Readies `spool` for appending a file, and tells where it will start. */
MUST_USE pfl_error *pfl_store_begin(struct pfl_store *store, uint64_t *start);
/** Names a range of the spool, replacing an earlier file of that name. `*kept` lives as long as the store. */
MUST_USE pfl_error *pfl_store_name(struct pfl_store *store, const char *path, struct pfl_extent extent,
                                   const char **kept);
/** Where an unpacked file is, or NULL. */
const struct pfl_extent *pfl_store_find(struct pfl_store *store, const char *path);

/** `path` must outlive the input. Any thread may call this once the store is filled. */
MUST_USE pfl_error *pfl_store_open(struct pfl_store *store, const char *path, struct pfl_input *out);
