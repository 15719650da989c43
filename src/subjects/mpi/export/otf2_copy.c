#include "subjects/mpi/export/otf2_copy.h"

pfl_error *otf2_copy_error(const struct otf2_copy *copy, pfl_otf2_status status)
{
    const char *path = copy->exporting->source->input.path;
    switch (status) {
    case PFL_OTF2_OK:
        return NULL;
    case PFL_OTF2_NO_MEMORY:
        return pfl_no_memory();
    case PFL_OTF2_TOO_LARGE: // Not PFL_LIMIT, which --salvage would pass over.
        return pfl_fail(PFL_WRITE_FAILED, path, "OTF2 allows 16 MiB for a record, and 256 KiB for the anchor",
                        "a part of it is too large to be written");
    default:
        break;
    }
    const char *failure = pfl_otf2_failure(copy->archive);
    if (!failure)
        return pfl_fail(PFL_WRITE_FAILED, path, "check its locations with `perfloom table tracks`",
                        "a location cannot be written: %s", pfl_otf2_status_text(status));
    return pfl_fail(PFL_WRITE_FAILED, NULL,
                    status == PFL_OTF2_EXISTS ? "remove that archive, or name another folder with -o"
                                              : "check the folder, and the free space on its disk",
                    "%s", failure);
}
