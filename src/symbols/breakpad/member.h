// A symbol file that is a member of a zip. A large deflated one is unpacked only once, and then read from the cache.
#pragma once

#include "base/zip_directory.h"
#include "symbols/breakpad/text.h"

/** As pfl_sym_text_open(), for a member that goes by `path` in messages. */
MUST_USE pfl_error *pfl_sym_member_open(const struct pfl_input *zip, const struct pfl_zip_entry *entry,
                                        const char *path, const struct pfl_job *job, struct pfl_sym_text *out);
