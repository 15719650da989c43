// The user's cache folder. It is only a cache: whatever cannot be written there is left out without a word.
#pragma once

#include "base/buffer.h"
#include "base/input.h"

/** Sets `out` to a path under the cache folder and returns it, or NULL if the user has none. */
const char *pfl_cache_path(struct pfl_buffer *out, const char *format, ...) PRINTF(2);

/** Each makes the folders, and names the file only once it is whole. False if the file was not written. */
bool pfl_cache_write(const char *path, const struct pfl_str *parts, size_t count);
/** Without `synced`, a power cut may leave the copy short, so whoever reads it must be able to tell. */
bool pfl_cache_copy(const char *path, const struct pfl_input *input, bool synced);

/** Whether the file is there, and was written in the last `seconds`. */
bool pfl_cache_is_fresh(const char *path, int64_t seconds);

/** Removes the files of one folder of the cache that are older than `seconds`. */
void pfl_cache_prune(const char *folder, int64_t seconds);
/** Removes those that were written longest ago, until the rest are within the bound. */
void pfl_cache_trim(const char *folder, int64_t most_bytes);
