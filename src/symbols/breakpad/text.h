// The text of a symbol file, out of its wrapper and decoded, and what its first line says.
#pragma once

#include "base/buffer.h"
#include "base/input.h"
#include "base/job.h"

enum { PFL_SYM_OFFSET_BITS = 34 };
#define PFL_LARGEST_SYM (UINT64_C(1) << PFL_SYM_OFFSET_BITS)

#define PFL_SYM_MAY_BE_CUT "stops in the middle of a line, so it may be cut short"

/** A zeroed one is closed. */
struct pfl_sym_text {
    struct pfl_buffer path; /**< `input` borrows it. */
    struct pfl_input input;
    uint64_t first_record; /**< The offset after the MODULE line. */
    struct pfl_buffer id, name;
    bool was_wrapped;
    bool may_be_cut; /**< Its last line has no end, which no producer leaves out. */
    /** Hashes of where the file is, and of what changes when it does. Both are 0 for a file that will not last. */
    uint64_t place, stamp;
};

void pfl_sym_text_close(struct pfl_sym_text *text);

/** Whether these first bytes may be those of a symbol file. */
bool pfl_looks_like_sym(struct pfl_str head);

/** Opens a file and reads its first line. `out` is to be closed after a failure too. */
MUST_USE pfl_error *pfl_sym_text_open(const char *path, const struct pfl_job *job, struct pfl_sym_text *out);

/** The same for a text whose `path` and `input` the caller has set. */
MUST_USE pfl_error *pfl_sym_text_begin(struct pfl_sym_text *text, const struct pfl_job *job);

/** Sets `place` and `stamp` by the file that holds the text: as its `member`, or as a whole if that is empty. */
void pfl_sym_text_stamp(struct pfl_sym_text *text, const struct pfl_input *holder, const char *member);

MUST_USE pfl_error *pfl_sym_check_size(const char *path, uint64_t size);

/** Fails unless the MODULE line has this debug id. */
MUST_USE pfl_error *pfl_sym_text_check_id(const struct pfl_sym_text *text, const char *id);
