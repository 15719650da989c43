// .debug_aranges tells which unit has an address without a look at the units. It is often missing or incomplete, so it
// serves only to guess which will be read.
#pragma once

#include "base/bytes.h"
#include "base/map.h"

/** Adds the offsets of the units that have any of the addresses, as keys. */
MUST_USE pfl_error *pfl_guess_units(struct cursor aranges, const uint64_t *addresses, size_t count,
                                    struct pfl_map *out);
