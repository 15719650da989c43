// Android maps libraries straight from an app's zip file, and names them "/data/app/…/base.apk!/lib/ABI/libx.so".
#pragma once

#include "base/buffer.h"
#include "symbols/elf_file.h"

/** Opens a path like that. Fails with PFL_NOT_FOUND if the zip or its member is not there. */
MUST_USE pfl_error *pfl_elf_open_in_apk(const char *path, struct pfl_elf *out);

/** Where the zip's part of such a path ends, or NULL for any other path. */
static inline const char *pfl_apk_end(const char *path)
{
    return strstr(path, "!/");
}
