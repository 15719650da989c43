// A location's own definitions: how its ids map to global ones, and how its clock is corrected.
#pragma once

#include "formats/otf2/archive.h"

/** A zeroed one changes nothing. */
struct otf2_local {
    VEC(uint64_t) ids;
    struct {
        size_t first, count;
    } dense[OTF2_REFERENCE_KINDS]; /**< Ranges of `ids`. */
    struct pfl_map sparse;         /**< (type, local id) to an index of `ids`. */
    VEC(struct otf2_interval) intervals;
};

/** The file is optional. Its absence is a loss only where other locations have theirs. */
MUST_USE pfl_error *otf2_local_read(const struct otf2_archive *archive, uint32_t track, struct pfl_losses *losses,
                                    struct otf2_local *out);
void otf2_local_free(struct otf2_local *local);

/** The first interval that ends at or after the timestamp, or else the last. */
struct otf2_interval otf2_local_interval(const struct otf2_local *local, uint64_t raw);

/** An id that no table lists maps to itself. */
static inline uint64_t otf2_global_id(const struct otf2_local *local, enum otf2_type type, uint64_t id)
{
    if (id < local->dense[type - OTF2_STRING].count)
        return local->ids.at[local->dense[type - OTF2_STRING].first + id];
    uint32_t index = pfl_map_get(&local->sparse, type, id);
    return index == PFL_NONE ? id : local->ids.at[index];
}
