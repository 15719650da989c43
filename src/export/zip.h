// Writes a zip file. libarchive would compress its members one after another; here any thread packs one.
#pragma once

#include "output/output.h"

/** A zeroed one is empty. Free `deflated` when done. */
struct pfl_zip_member {
    struct pfl_buffer deflated;
    uint64_t size;
    uint32_t checksum;
};

/** Zero it and set `output`. Free `directory` when done. */
struct pfl_zip {
    struct pfl_output *output;
    struct pfl_buffer directory;
    uint64_t offset, count;
};

MUST_USE pfl_error *pfl_zip_pack(struct pfl_str contents, struct pfl_zip_member *out);
/** `name` is UTF-8. */
MUST_USE pfl_error *pfl_zip_add(struct pfl_zip *zip, struct pfl_str name, const struct pfl_zip_member *member);
MUST_USE pfl_error *pfl_zip_finish(struct pfl_zip *zip);
