// Where an OTF2 export goes. An earlier export stays until the new one is whole. Any other archive is a recording,
// which the writer refuses to replace.
#pragma once

#include "base/buffer.h"

struct otf2_place {
    const char *folder;
    struct pfl_buffer staging; /**< A folder inside that one, if there is an earlier export. */
};

/** `source` is the anchor file of the archive that is copied. */
MUST_USE pfl_error *otf2_place_begin(const char *folder, const char *source, struct otf2_place *out);

/** Where to write the archive `traces`. */
static inline const char *otf2_place_folder(const struct otf2_place *place)
{
    return place->staging.size ? place->staging.at : place->folder;
}

/** Moves the archive into place if `outcome` is NULL, and frees `place`. Returns the outcome of it all. */
MUST_USE pfl_error *otf2_place_end(struct otf2_place *place, pfl_error *outcome);
