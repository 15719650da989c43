// Asks the servers that $DEBUGINFOD_URLS names, through elfutils' client, which is loaded on first use.
// The client keeps its own cache and obeys its own variables, such as DEBUGINFOD_TIMEOUT.
#pragma once

#include "base/buffer.h"

enum pfl_wanted_file { PFL_EXECUTABLE, PFL_DEBUG_INFO };

/**
 * Returns the path of the downloaded file, for the caller to free, or NULL. Does nothing if no server is named.
 * Otherwise a failure appends its reason to `notes`.
 */
char *pfl_debuginfod_fetch(struct pfl_str build_id, enum pfl_wanted_file wanted, struct pfl_buffer *notes);
