// The options that leave out logs and records: --job, --uid, --include-names and --exclude-names.
#pragma once

#include <regex.h>

#include "base/vec.h"

/** Whether a number is in a list with commas. A NULL list holds all. `option` names it in messages. */
MUST_USE pfl_error *darshan_is_listed(const char *list, const char *option, int64_t number, bool *out);

/** A zeroed one keeps every name. */
struct darshan_patterns {
    VEC(regex_t *) list;
    size_t including; /**< So many come first, and the rest exclude. */
};

MUST_USE pfl_error *darshan_patterns_compile(const struct pfl_open_options *options, struct darshan_patterns *out);
void darshan_patterns_free(struct darshan_patterns *patterns);

/** `name` may be NULL, which counts as empty. */
bool darshan_patterns_keep(const struct darshan_patterns *patterns, const char *name);
