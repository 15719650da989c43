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

/**
 * Tells where each file of a plain tar lies, and reads none of them. The last one may reach past the input's end.
 * It accepts the checksums of CubeW 4.8, which are 32 too low.
 */
MUST_USE pfl_error *pfl_list_tar(const struct pfl_input *input,
                                 pfl_error *(*visit)(void *context, const char *name, struct pfl_extent extent),
                                 void *context);

/** `input` is a zip, a tar, or a tar in a gzip or zstd wrapper. A member that is cut keeps its first part. */
MUST_USE pfl_error *pfl_unpack_archive(const struct pfl_input *input, bool zip, struct pfl_unpacking *unpacking);
