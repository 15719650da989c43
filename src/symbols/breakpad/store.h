// One thing given to --symbols: a folder, a zip or a single symbol file.
#pragma once

#include "base/zip_directory.h"
#include "symbols/breakpad/search.h"

/** A zeroed one may be closed. Once it is open, any thread may search it. */
struct pfl_sym_store {
    const char *path; /**< Borrowed. */
    enum { PFL_STORE_FOLDER, PFL_STORE_ZIP, PFL_STORE_FILE } kind;
    struct pfl_input zip;
    struct pfl_zip_directory directory;
    struct pfl_buffer id, module; /**< Of a single file. */
    pfl_error *damage;            /**< Set if it is of no use, and the user asked to go on without it. */
};

MUST_USE pfl_error *pfl_sym_store_open(const char *path, bool salvage, struct pfl_sym_store *out);
void pfl_sym_store_close(struct pfl_sym_store *store);

/** Sets what is found, or else notes why nothing is. */
MUST_USE pfl_error *pfl_sym_store_search(const struct pfl_sym_store *store, const struct pfl_sym_name *name,
                                         const struct pfl_job *job, struct pfl_sym_outcome *outcome);
