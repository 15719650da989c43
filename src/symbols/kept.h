// The binaries and perf maps that `record` keeps in the user's cache. What cannot be kept is left out without a word.
#pragma once

#include "base/buffer.h"

/** Each sets `out` and returns it, or gives NULL if the user has no cache. A debug file has ".debug" after the path. */
const char *pfl_kept_binary_path(struct pfl_buffer *out, struct pfl_str build_id);
/** A recording's clock tells it from all others. */
const char *pfl_kept_map_path(struct pfl_buffer *out, int64_t origin_unix_ns, uint32_t pid);

/** Keeps a binary under its build id. `names` is kept too if it is a debug file of that build. */
void pfl_keep_binary(const char *path, const char *names);
bool pfl_keep_map(const char *path, int64_t origin_unix_ns, uint32_t pid);

/** Removes the files that were recorded longest ago, until the rest are within the bound. */
void pfl_trim_kept(void);
