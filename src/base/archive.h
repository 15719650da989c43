// Unpacks zip and tar archives through libarchive, which is loaded on first use to keep start-up short.
#pragma once

#include "base/job.h"
#include "base/store.h"

/** How many first bytes tell what a file is. */
enum { PFL_HEAD_SIZE = 4096 };

bool pfl_is_zip(struct pfl_str head);
bool pfl_is_tar(struct pfl_str head);

struct pfl_unpacking {
    struct pfl_store *store;
    const struct pfl_job *job;
    uint64_t outermost_size; /**< Of the file on disk that the archive is, or came out of. */
    /** Whether a member is worth its space. */
    bool (*wanted)(const char *path, struct pfl_str head);
    VEC(const char *) members; /**< The paths in the store of what was unpacked, after a failure too. */
};

/** `input` is a zip, a tar, or a tar in a gzip or zstd wrapper. A member that is cut keeps its first part. */
MUST_USE pfl_error *pfl_unpack_archive(const struct pfl_input *input, bool zip, struct pfl_unpacking *unpacking);
