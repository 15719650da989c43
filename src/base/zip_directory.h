// Reads single members of a zip by its directory. libarchive can only visit them all in turn. libzip cannot tell where
// a stored one lies, and takes 0.41 s to unpack 108 MB of symbols, against 0.20 s here with ISA-L.
#pragma once

#include "base/arena.h"
#include "base/input.h"
#include "base/job.h"
#include "base/vec.h"

struct pfl_zip_entry {
    const char *name; /**< With slashes between folders, also where the zip has backslashes. */
    uint64_t header, packed_size, size;
    uint32_t checksum;
    uint16_t flags, method;
};

/** A zeroed one is empty. */
struct pfl_zip_directory {
    VEC(struct pfl_zip_entry) entries;
    struct pfl_arena names;
};

MUST_USE pfl_error *pfl_zip_directory_read(const struct pfl_input *zip, struct pfl_zip_directory *out);
void pfl_zip_directory_free(struct pfl_zip_directory *directory);

/**
 * Opens a member as `path`: a stored one where it lies, a deflated one in an unlinked temporary file.
 * `zip` and `path` must outlive `out`, which is to be closed after a failure too. Any thread may call it.
 */
MUST_USE pfl_error *pfl_zip_entry_open(const struct pfl_input *zip, const struct pfl_zip_entry *entry, const char *path,
                                       const struct pfl_job *job, struct pfl_input *out);

bool pfl_zip_entry_is_packed(const struct pfl_zip_entry *entry);

/** Fails unless `member` has the size and the checksum that the directory gives. */
MUST_USE pfl_error *pfl_zip_entry_check(const struct pfl_zip_entry *entry, const struct pfl_input *member,
                                        const struct pfl_job *job);
