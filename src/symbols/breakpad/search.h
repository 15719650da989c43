// The search for one module's symbols: the names that it goes by, and what has come of it.
#pragma once

#include "symbols/breakpad/file.h"
#include "symbols/elf_file.h"

enum { PFL_GUID_SIZE = 16 };

/** A zeroed one may be freed. */
struct pfl_sym_name {
    struct pfl_buffer module, file; /**< "libxul.so" and "libxul.so.sym". Neither holds a slash. */
    char id[2 * PFL_GUID_SIZE + 2]; /**< Empty without a build id. */
    bool usable;                    /**< False for a name such as "..", which no file can have. */
};

MUST_USE pfl_error *pfl_sym_name_of(const char *path, struct pfl_str build_id, struct pfl_sym_name *out);
void pfl_sym_name_free(struct pfl_sym_name *name);

/** The build id of a file, or else what Breakpad takes for one, which is made in `room`. Empty without code. */
struct pfl_str pfl_breakpad_build_id(const struct pfl_elf *file, char room[PFL_GUID_SIZE]);

/** A zeroed one has tried nothing. */
struct pfl_sym_outcome {
    struct pfl_breakpad *found;
    struct pfl_buffer detail;
    bool in_doubt;
};

void pfl_sym_outcome_free(struct pfl_sym_outcome *outcome);

/** Adds to the list of what was tried. */
void pfl_sym_note(struct pfl_sym_outcome *outcome, const char *format, ...) PRINTF(2);

/** Notes why a file or a server was of no use, and consumes the error. Gives back only one that ends all work. */
MUST_USE pfl_error *pfl_sym_note_failure(struct pfl_sym_outcome *outcome, pfl_error *error);

/** Loads a text as the outcome. `id` is the debug id that it must have: empty if unknown, NULL if the user chose it. */
MUST_USE pfl_error *pfl_sym_accept(struct pfl_sym_text *text, const char *id, const struct pfl_job *job,
                                   struct pfl_sym_outcome *outcome);

/** Where a download is kept, or NULL if there is no cache. */
const char *pfl_sym_cached_path(const struct pfl_sym_name *name, struct pfl_buffer *out);
